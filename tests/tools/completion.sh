#!/bin/bash
# SPDX-License-Identifier: MIT
# Bash completion, typed into a real bash, with and without bash-completion.
# shellcheck source=tests/tools/terminal.bash
. "${top_srcdir:?}/tests/tools/terminal.bash"

mkdir bin 'a folder'
ln -s "$heaptally" bin/heaptally
touch 'a folder/one.htr'
start record=auto
dead=$pid
slay "$dead"
start record=auto

# Tab completes; ^O writes out the line, and ^N inserts every match.
cat >rc <<-'END'
	PS1='ready> ' PATH=$PWD/bin:$PATH
	unset HISTFILE
	note() { printf '%s|\n' "$READLINE_LINE" >line; READLINE_LINE=; }
	bind -x '"\C-o": note'
	bind '"\C-n": insert-completions'
END

# typed TEXT KEY: leaves the line that results in $out.
typed() {
	rm -f line
	press -l "heaptally $1" \; send-keys -t test "$2" C-o
	await test -s line
	out=$(<line)
	out=${out#heaptally } out=${out%|}
}
completes() { typed "$1" Tab && is "$shell: '$1' gives '$2'" "$out" "$2"; }
sorted() { tr -s ' ' '\n' | sort -u | grep .; }
# offers TEXT WORD...: exactly those.
offers() {
	typed "$1" C-n
	is "$shell: all of '$1'" "$(sorted <<<"${out#"${1% *} "}")" \
		"$(sorted <<<"${*:2}")"
}
commands() { sed -n 's/^COMMAND(\(.*\))$/\1/p' "$top_srcdir/tools/commands.def"; }

check_values() {
	completes 'expo' 'export '
	completes 'expl' 'explain '
	completes 'export --fo' 'export --format='
	completes 'export --format=perf' 'export --format=perfetto '
	completes 'export -f js' 'export -f json '
	completes 'export --profile al' 'export --profile allocated '
	completes 'export --by=label,pr' 'export --by=label,process '
	completes 'export --every=' 'export --every='
	completes 'top --sort=ch' 'top --sort=change '
	completes 'export --output=a\ ' 'export --output=a\ folder/'
	completes 'cat -o x a\ folder/o' 'cat -o x a\ folder/one.htr '
	completes "diff $dead $pid" "diff $dead $pid "
	completes 'cat one a' 'cat one a'
	completes 'explain one two a\ folder/o' 'explain one two a\ folder/one.htr '
	completes 'check --max-p' 'check --max-peak='
	completes 'check --baseline=a\ ' 'check --baseline=a\ folder/'
	completes "check --max-rss 1G one two $pid" "check --max-rss 1G one two $pid "
	completes 'diff one two a' 'diff one two a'
	completes "diff --from=1s $pid" "diff --from=1s $pid "
	completes 'diff --to 1s one a' 'diff --to 1s one a'
	completes 'profile --ra' 'profile --raw '
	completes 'dog --' 'dog --'
	completes 'diff --by=line,pu' 'diff --by=line,purpose '
	completes 'set 1 reset-peaks,int' 'set 1 reset-peaks,interval='
	completes 'set 1 sample-bytes=a' 'set 1 sample-bytes=all '
	completes 'run --host=mal' 'run --host=malloc '
	completes 'run -O sample-b' 'run -O sample-bytes='
	completes 'run --host=malloc -- heaptall' 'run --host=malloc -- heaptally '
}

shell="bash alone"
{ cat rc && printf '. %q\n' "$top_srcdir/tools/completion/heaptally"; } >alone
open INPUTRC=/dev/null bash --noprofile --rcfile alone
shows "$shell starts" "ready>"
check_values
offers 'help ' "$(commands)"
offers 'export -f ' "$("$heaptally" export --help |
	awk 'listing { print $1 } /^Formats:/ { listing = 1 }')"
offers 'top -s ' live alloc net peak change name
typed 'cat ' C-n
like "a TARGET is a live host" "$out" " $pid "
like "or a dead one" "$out" " $dead "
typed 'set ' C-n
is "but settings need a live one" "$(grep -Ewo "$pid|$dead" <<<"$out")" "$pid"

# The truth is the table that getopt reads.
for command in $(commands); do
	source=$(grep -rl "^const struct command ${command}_command" \
		"$top_srcdir/tools" --include='*.c')
	typed "$command --" C-n
	none "every option of $command" "$(comm -13 <(tr -s ' ' '\n' <<<"$out" | sort) \
		<(sed -En 's/^\t\{ "([a-z-]+)", no_argument.*/--\1/p
			s/^\t\{ "([a-z-]+)", required_argument.*/--\1=/p
			$ a --help' "$source" | sort))"
done

library=/usr/share/bash-completion/bash_completion
if [[ ! -r $library ]]; then
	skip "not installed: bash-completion"
	tap_done
fi
shell=bash-completion
ok "it installs" env -u MAKEFLAGS "${MAKE:-make}" -C "$top_builddir" \
	install-dist_completionDATA datadir="$tmp/share"
{ cat rc && echo ". $library"; } >loaded
open INPUTRC=/dev/null XDG_DATA_DIRS="$tmp/share" bash --noprofile --rcfile loaded
shows "$shell starts" "ready>"
check_values
completes 'run -q heaptally top --rev' 'run -q heaptally top --reverse '

tap_done

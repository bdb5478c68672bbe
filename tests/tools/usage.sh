#!/bin/bash
# SPDX-License-Identifier: MIT
# Help, the version, wrong usage, and the manual's agreement with them.
# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"

run --version
is "--version" "$status $out" \
	"0 heaptally $(sed -n 's/^Version: //p' "$top_builddir/heaptally.pc")"

run --help
mapfile -t commands < <(awk '/^  [a-z]/ { print $1 }' <<<"$out")
like "--help names the commands" "${commands[*]}" "list .*cat .*export"
manual=$(sed 's/\\-/-/g' "$top_srcdir/tools/heaptally.1")
for command in "${commands[@]}"; do
	like "the man page has $command" "$manual" "^\.SS \"?$command\b"
	run help "$command"
	same=$out
	run "$command" --help
	is "$command --help" "$status/$err/$out" "0//$same"
	like "$command has a usage line" "$out" "^Usage: heaptally $command "
	none "$command's help fits 80 columns" "$(awk 'length > 80' <<<"$out")"
	section=$(sed -En "/^\.SS $command\$/,/^\.S[SH] /p" <<<"$manual")
	while read -r option; do
		like "the man page has $command $option" "$section" "$option([^a-z-]|\$)"
	done < <(sed -En 's/^  (-.,|   ) (--[a-z-]+).*/\2/p' <<<"$out" |
		grep -vx -e --help -e --output)
	like "and $command in its synopsis" "$manual" "^.fBheaptally $command.fR"
done
like "the man page has check's status" \
	"$(sed -n '/^\.SH EXIT STATUS/,/^\.SH/p' <<<"$manual")" 'check.fR gives 3 '

wrong() {
	run "${@:2}"
	failed "'${*:2}'" 2 "$1.*; see 'heaptally .*--help'"
}
wrong "missing command"
wrong "unknown command 'dog'" dog
wrong "unknown option '--dog'" --dog
wrong "unknown command 'dog'" help dog
wrong "missing operand" cat
wrong "missing operand" diff a
wrong "missing operand" export
wrong "unexpected operand 'b'" cat a b
wrong "unexpected operand 'a'" clean a
wrong "option '--dog'" cat a --dog=1
wrong "option '-x'" cat --output=f -xo a
wrong "-o needs a value" cat a -o
wrong "--all takes no value" export --all=1
wrong "not both" export --all a
wrong "unknown format 'xml'.*text, mpl, json" export --format=xml a
wrong "unknown profile" export --profile=dog a
wrong "does not apply to the text format" export --profile=peak a
wrong "ms or min" export --every 5m a
wrong "needs a unit" export --every 5 a
wrong "above 0" export --every 0s a
wrong "unknown order 'size'" top --sort=size a
wrong "needs --baseline" top --sort=change a
wrong "needs a TARGET" top --baseline=a
wrong "from 1 to 32" top --depth=33 a
wrong "above 0" top --count=0 a
wrong "missing operand" explain
wrong "missing operand" check --max-peak=1M
wrong "give a limit" check a
wrong "needs --baseline" check --max-growth=5% a
wrong "no percentage" check --baseline=a --max-growth=5 b
wrong "negative" clean --older-than=-1h

if have groff; then
	none "the man page is well formed" \
		"$(groff -man -ww -z "$top_srcdir/tools/heaptally.1" 2>&1)"
fi

tap_done

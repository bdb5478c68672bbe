#!/bin/bash
# SPDX-License-Identifier: MIT
# A library that is at hand is named, however it was loaded or laid out.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

if [[ ${CFLAGS-} == *-fsanitize=* ]]; then
	skip "a sanitizer's runtime must come first, and so must a preload"
	tap_done
fi

whole='work;outer;middle;inner 4242'
must "${cc[@]}" -D_GNU_SOURCE -O1 "$sources/loader.c" -o loader -ldl
build new.so "${cc[@]}" -O2 -g -DOUTER=other
build id.so "${cc[@]}" -O2 -g
build no-id.so "${cc[@]}" -O2 -g -Wl,--build-id=none

# load LIBRARY STEP...: with a copy of it as v1/p.so, and another as v2/p.so.
load() {
	rm -rf v1 v2 link a.htr live.* && mkdir v1 v2
	cp "$1" v1/p.so && cp new.so v2/p.so && ln -s v1 link
	must "$heaptally" run -q -o a.htr -O "sample-bytes=all,budget=off$more" \
		-- ./loader "${@:2}"
}

# ours: the plug-in's part of its stack in the folded lines, if main is above.
ours() { sed -n 's/.*;main;.*\(work;.* 4242\)$/\1/p'; }

named() {
	run export --format=folded a.htr
	is "$1" "$(ours <<<"$out")/$(grep -c warning <<<"$err")" "$whole/0" ||
		diag "$out" "$err"
}

more=
for library in id.so no-id.so; do
	load $library cd=v1 load=./p.so
	named "$library: by a relative path, from another folder"
	load $library fd=v1/p.so
	named "$library: by a descriptor"
	load $library load="$tmp/link/p.so" 'sh=ln -sfn v2 link'
	named "$library: by a symlink that has moved"
done
load no-id.so load=v1/p.so 'sh=mv v2/p.so v1/p.so'
run export --format=folded a.htr
like "no build id, and replaced: no wrong name" "$out/$err" 'p.so\+0x[0-9a-f]+ 4242'
LD_PRELOAD=$tmp/link/p.so load id.so load="$tmp/link/p.so" 'sh=ln -sfn v2 link' 2>/dev/null
named "linked by a symlink that has moved"
load id.so load=v1/p.so 'sh=mv v1/p.so v1/p.so.old; mv v2/p.so v1'
named "set aside by an upgrade"
load id.so memfd=v1/p.so
HEAPTALLY_DEBUG_PATH=v1 named "from a memfd, with a copy under another name"

# The host asks for its own profile, with no help from the recording's paths.
more=,module-paths=off
ask="'$heaptally' export \$PPID -o '$tmp/live.folded' 2>'$tmp/live.err'"
live() {
	is "live: $1" "$(ours <live.folded)/$(grep -c warning live.err)" "$whole/0" ||
		diag "$(cat live.*)"
}
load id.so cd=v1 load=./p.so "sh=$ask"
live "by a relative path"
load id.so load=v1/p.so "sh=mv v1/p.so v2/moved; $ask"
live "moved"
load id.so memfd=v1/p.so "sh=$ask"
live "from a memfd"
load id.so fd=v1/p.so "sh=rm v1/p.so; $ask"
live "removed, but still open"

mappings=(/proc/$$/map_files/*)
if [[ -r ${mappings[0]} ]]; then
	load id.so memfd=v1/p.so close "sh=$ask"
	live "from a memfd that is closed"
	load id.so load=v1/p.so "sh=mv v2/p.so v1; $ask"
	live "replaced"
	powerless=(setpriv --bounding-set=-all)
else
	skip "only root may open a mapping's file"
	powerless=()
fi
for style in gnu sysv; do
	build v1/p.so "${cc[@]}" -O2 -g -Wl,--hash-style=$style
	must "${powerless[@]}" "$heaptally" run -q -o a.htr -O sample-bytes=all,budget=off \
		-- ./loader load=v1/p.so "sh=rm v1/p.so; $ask"
	like "live, removed, and not for root: exported names, by a $style hash" \
		"$(ours <live.folded)" '^work;p.so\+0x[0-9a-f]+ 4242$'
	like "and the cause" "$(<live.err)" 'p.so is missing.*but for exported'
done

more=
if have python3; then
	for where in same apart nowhere; do
		cp id.so far.so
		must python3 "$sources/move-headers.py" far.so $where
		load far.so load=v1/p.so
		named "program headers at the file's end, mapped $where"
	done
fi

tap_done

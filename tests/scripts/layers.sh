#!/bin/bash
# SPDX-License-Identifier: MIT
# The tree keeps to its layers, and scripts/check-layers sees when one doesn't.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"
check=$top_srcdir/scripts/check-layers

ok "this tree passes" "$check"

cd "$tmp" || exit
for file in {lib,purposes,stats,export,sampler,tools,tests}/x.h \
	include/heaptally/x.h hosts/{one,two,preload}/x.h \
	hosts/one/heaptally/one.h hosts/preload/launch.h; do
	mkdir -p "${file%/*}" && touch "$file"
done

# verdict STATUS FILE INCLUDED
verdict() {
	local verb=may
	(($1 == 0)) || verb='may not'
	mkdir -p "${2%/*}"
	echo "#include $3" >"$2"
	"$check" -C . "$2" >said 2>&1
	is "$2 $verb include $3" "$?" "$1"
	rm "$2"
}

layers=(lib purposes stats export sampler)
for i in "${!layers[@]}"; do
	for j in "${!layers[@]}"; do
		verdict $((j > i)) "${layers[i]}/a.c" "\"${layers[j]}/x.h\""
	done
done
verdict 1 stats/a.c '"../export/x.h"'
like "the message has the place and the cause" "$(<said)" \
	'^stats/a.c:1: may not include export/x.h'
verdict 1 stats/a.c '<export/x.h>'
verdict 1 stats/a.c '"stats/.././export/x.h"'
verdict 1 lib/a.c '<heaptally/x.h>'
verdict 1 sampler/a.c '"tests/x.h"'
verdict 0 tools/sub/a.c '"export/x.h"'
verdict 1 tools/sub/a.c '"sampler/x.h"'
verdict 0 tools/a.c '"hosts/preload/launch.h"'
verdict 1 tools/a.c '"hosts/preload/x.h"'
verdict 0 hosts/one/a.c '"hosts/preload/x.h"'
verdict 1 hosts/one/a.c '"hosts/two/x.h"'
verdict 1 hosts/one/a.c '"lib/x.h"'
verdict 1 hosts/one/heaptally/a.h '"hosts/one/x.h"'
verdict 0 examples/a.c '<heaptally/one.h>'
verdict 1 examples/a.c '"lib/x.h"'
verdict 1 include/heaptally/a.h '"lib/x.h"'
touch config.h # as after a build in the tree
verdict 0 lib/a.c '"config.h"'
verdict 1 include/heaptally/a.h '"config.h"'
verdict 1 include/heaptally/a.h '<ck_pr.h>'
verdict 0 export/rcu.c '<urcu/urcu-mb.h>'
verdict 1 export/a.c '<urcu/urcu-mb.h>'
verdict 1 export/a.c '<zlib.h>'
verdict 0 tests/a.c '"sampler/x.h"'
verdict 1 new/a.c '<stdio.h>'

echo '  #  include "stats/x.h"' >lib/a.c
like "with no file named, it looks at all" "$("$check" -C .)" '^lib/a.c:1: '

if have clang-format; then
	mkdir scripts
	cp "$check" "$top_srcdir/scripts/lint" scripts
	cp "$top_srcdir/.clang-format" .
	echo '#include "stats/x.h"' >lib/a.h
	like "scripts/lint runs it" "$(scripts/lint lib/a.h)" \
		'check-layers failed'
fi
tap_done

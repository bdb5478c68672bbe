#!/bin/bash
# SPDX-License-Identifier: MIT
# Makes reports of known runs; page.mjs checks them in Chromium, and prints TAP.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"
# shellcheck source=tests/tools/report/scenes.bash
. "$top_srcdir/tests/tools/report/scenes.bash"
have node "${CHROMIUM:-chromium}" || tap_done
cd "$tmp" || exit

scene known known sample-bytes=all
need_charts known.html
scene sampled known sample-bytes=256K,events=4
scene died killed 2>/dev/null
scene twins twins sample-bytes=all
scene dips dips
scene hostile hostile 'sample-bytes=all,name=<img src=x>'
scene lengthy lengthy history=10000
scene large large sample-bytes=all
scene bare bare
scene nested nested

# As Julia writes it: no page size, and quotes in names left as they are.
slots() { printf "\"$1\",%.0s" $(seq "$2"); }
cat >julia.json <<END
{"pages": [{"address": "0x4000","object_size": 2048,"objects": [$(slots garbage 7)"Main.var"#f#1""]},{"address": "0x8000","object_size": 2048,"objects": [$(slots String 7)"String"]}]}
END
"$heaptally" report julia.json -o julia.html
"$heaptally" report --page-size=64K julia.json -o misfit.html
sed 's/]}$/,{"address": "0x8000","object_size": 2048,"objects": ["empty"]}]}/' julia.json |
	"$heaptally" report - -o swept.html

TMPDIR=$tmp node "$top_srcdir/tests/tools/report/page.mjs"

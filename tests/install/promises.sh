#!/bin/bash
# SPDX-License-Identifier: MIT
# The API only grows. api-1.txt lists what version 1 has promised; at each
# release, add the lines that this test prints as new.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"
shopt -s extglob
cd "$tmp" || exit
cp "$top_srcdir"/{include,hosts/*}/heaptally/!(*-inline).h .
chmod u+w ./*.h
sort "$top_srcdir/tests/install/api-1.txt" >promised

api() {
	awk -f "$top_srcdir/docs/man3/parse.awk" \
		-f "$top_srcdir/tests/install/api.awk" ./*.h | sort
}

broken() { api | comm -13 - promised; }

# change FILE SED-SCRIPT: prints what that would break.
change() {
	sed -i.old "$2" "$1" && broken
	mv "$1.old" "$1"
}

none "all that was promised is still there" "$(broken)"
api | comm -23 - promised | sed 's/^/# new: /'

like "a changed prototype would be seen" \
	"$(change sampler.h 's/ bool htally_poll/ int htally_poll/')" 'htally_poll'
like "and a renumbered enum" \
	"$(change snapshot.h '/^\tHTALLY_STAT_MISSED/i\\tHTALLY_STAT_NEW,')" \
	'HTALLY_STAT_MISSED'
like "and a narrowed field" \
	"$(change read.h 's/uint64_t lost/uint32_t lost/')" 'uint64_t lost'
none "a field may be added at the end" \
	"$(change read.h '/uint64_t lost/a\\tint more;')"
tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# Torture can fail: it catches each planted fault, and for the right reason.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

torture=$top_builddir/stress/torture

# caught FAULT EXTENDED-REGEX [ARGUMENT...]: it stops at the first failure.
caught() {
	like "$1 is caught" \
		"$(TMPDIR=$tmp "$torture/planted-$1" --seconds=300 "${@:3}")" \
		"^not ok 1 - round [0-9]+: ($2)"
}

caught no-grace-period 'inside reader'
caught no-sequence-check 'outside reader'
caught no-second-look 'outside reader'
caught swapped-sum 'invented memory'

# An update is lost only while two CPUs add at once, one of them by rseq.
if (($(nproc) < 2)); then
	skip "mixed adds do no harm on one CPU"
elif "$torture/torture" --seconds=0 --round=1 --options=rseq=on |
	grep -q ', 0 of them with rseq'; then
	skip "there is no rseq to mix adds with"
else
	# Lost allocations may show first as a negative live value.
	caught mixed-adds 'lost counts|. has live -' --options=rseq=on
fi
tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# planted.sh [FAULT]: torture can fail. It catches each planted fault, or that one,
# and for the right reason.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?}/tests/lib/tap.sh"

torture=$top_builddir/stress/torture
only=${1-}

# caught FAULT EXTENDED-REGEX [ARGUMENT...]: it stops at the first failure.
# Another symptom of the fault may come first, so it has several seeds to try.
caught() {
	local want="^not ok 1 - round [0-9]+: ($2)" seed out
	[[ ${only:-$1} == "$1" ]] || return 0
	for seed in {1..20}; do
		out=$(TMPDIR=$tmp "$torture/planted-$1" --seconds=300 --seed="$seed" "${@:3}")
		[[ $out == *'not ok'* ]] || break
		! grep -Eq "$want" <<<"$out" || break
	done
	like "$1 is caught" "$out" "$want"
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
	caught mixed-adds 'lost counts' --options=rseq=on
fi
tap_done

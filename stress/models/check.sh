#!/bin/bash
# SPDX-License-Identifier: MIT
# spin finds no error in the models, and finds each planted fault.
# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"
have spin gcc || tap_done
cd "$tmp" || exit
cp "$top_srcdir"/stress/models/*.pml .

# compile MODEL [-DNAME...]: makes ./pan, the verifier.
compile() {
	model=$1.pml
	rm -f pan
	spin "${@:2}" -a "$model" >&2 &&
		gcc -O0 -w -DSAFETY -DNOFAIR -DMEMLIM=512 -o pan pan.c
}

# verify FAULT-NUMBER: leaves what the verifier said in $said.
verify() {
	said=$(FAULT=$1 ./pan -n -w20 2>&1)
	echo "$said"
}

holds() {
	verify 0
	[[ $said == *'errors: 0'* && $said != *'too small'* &&
		$said != *'not completed'* ]]
}

is_caught() {
	verify "$1"
	grep -Eq '^pan:1: (assertion violated|invalid end state)' <<<"$said"
}

# check TITLE FAULT...
check() {
	local title=$1 name number what
	shift
	ok "$title: holds in every state" holds
	diag "$(grep -o '[0-9.e+]* states, stored' <<<"$said")"
	for name; do
		read -r number what < <(sed -En \
			"s|^#define FAULT_$name +([0-9]+)\s+/\* (.*) \*/|\1 \2|p" \
			"$model")
		ok "$title: caught if ${what:-$name}" is_caught "${number:-0}"
	done
}

two=(-DHISTORY=1 -DSAMPLES=4 -DNEXTS=1 -DLATESTS=1)
compile ring "${two[@]}"
check "ring, two readers" NO_GRACE UNCOUNTED NO_POSITION STAMP_EARLY STAMP_LOW \
	NO_WAIT WAITS_INSIDE
compile ring "${two[@]}" -DRCU_OFF
check "ring, no RCU" NO_GRACE UNCOUNTED
compile ring -DHISTORY=2 -DSAMPLES=6 -DNEXTS=2 -DLATESTS=0
check "ring, a lapped reader" NO_GRACE NO_POSITION
compile ring -DHISTORY=2 -DSAMPLES=9 -DOUTSIDE
check "ring, from outside" NO_RECHECK ODD_TAKEN ENDS_EARLY
compile callbacks
check callbacks NO_WAIT WAITS_LOCKED WAITS_SELF REUSE NEXT_CLEARED NO_STATE \
	LINK_FIRST NO_CAS RUNS_AT_ONCE SECOND_GOES
compile removals -DSIGNAL=0
check "removals of both kinds" NO_CIRCLE ANY_PLACE ANYONE LATE_UNLIST
compile removals -DSIGNAL=1
check "removals below a signal handler" TRUSTS_LIST
compile peaks -DRAISERS=2
check "peaks, two raisers" ONE_BANK NO_RECHECK CHECKS_FIRST NOTES_LATE \
	CHOOSES_FIRST
compile peaks -DRAISERS=1
check "peaks, two resets" PLAIN_CHOICE
tap_done

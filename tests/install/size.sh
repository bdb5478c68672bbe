#!/bin/bash
# SPDX-License-Identifier: MIT
# A host pays only for what it calls, with the plain pkg-config line.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
end_if_instrumented
cp "$top_srcdir"/{tests/install/counting.c,examples/{start,oom}.c} .
echo 'int main(void) { return 0; }' >empty.c
read -ra flags < <(pkg-config --cflags --libs heaptally)
limit=$((64 * 1024))

text() { size "$1" | awk 'NR == 2 { print $1 }'; }

# parts PROGRAM: those that it has, by a function at the heart of each.
parts() {
	nm --defined-only "$1" | awk '
	BEGIN {
		split("unwind profile_add census_seal print_json prom_print " \
		      "pb_begin recording_load rcu_enter print_text", all)
	}
	{ has[$3] = 1 }
	END { for (i = 1; i in all; i++) if (("htally_" all[i]) in has) print all[i] }' |
		xargs
}

# The limit is for the archive as configure builds it by default.
as_by_default() {
	[[ $(uname -m) == x86_64 && " ${CFLAGS-} " == *' -O2 '* &&
		" ${CFLAGS-} " != *' -f'* ]]
}

for compiler in gcc clang; do
	have "$compiler" || continue
	for program in empty counting start oom; do
		ok "$compiler builds $program" "$compiler" "$program.c" "${flags[@]}" \
			-o "$program"
	done
	gain=$(($(text counting) - $(text empty)))
	diag "$compiler: the host gains $gain bytes of text"
	if as_by_default; then
		ok "$compiler: that is at most 64 KiB" test "$gain" -le "$limit"
	else
		skip "the size is held on x86-64, with the default CFLAGS"
	fi
	is "$compiler: it links no part or format that it doesn't use" \
		"$(parts counting)" print_text
	is "$compiler: a host that samples links the unwinder and the profile" \
		"$(parts oom)" "unwind profile_add print_text"
	none "$compiler: it needs no liburcu" "$(needs counting | grep urcu)"
	like "$compiler: a host that reads the ring does" "$(needs start)" urcu-mb

	rm -f small.htr mpl.log
	like "$compiler: it counts" \
		"$(./counting record=small.htr,log-file=mpl.log,sample-bytes=on)" \
		'^purpose +blocks +objects +40 +40 +60 +20 '
	like "$compiler: its options can still log" "$(<mpl.log)" '^  objects +40 '
	[[ ! -x $top_builddir/heaptally ]] ||
		like "$compiler: and record" "$("$top_builddir/heaptally" cat small.htr)" \
			'^purpose +blocks +objects +40 '
done

sed 's/HTALLY_FORMAT_TEXT/HTALLY_FORMAT_JSON/' counting.c >json.c
sed 's/HTALLY_FORMAT_TEXT/(enum htally_format)(row.live - 38)/' counting.c >any.c
cc json.c "${flags[@]}" -o json && cc any.c "${flags[@]}" -o any
is "a constant format links that one" "$(parts json)" "print_json print_text"
is "a variable one links them all" "$(parts any)" \
	"print_json prom_print print_text"
like "the first prints it" "$(./json)" '^\{"type":"snapshot".*"live":40,'
like "and so does the second" "$(./any)" '^\{"type":"snapshot".*"live":40,'
tap_done

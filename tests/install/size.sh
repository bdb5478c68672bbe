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
		split("unwind profile_add census_seal printer_json prom_print " \
		      "pb_begin recording_load rcu_enter printer_text", all)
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
		"$(parts counting)" printer_text
	is "$compiler: a host that samples links the unwinder and the profile" \
		"$(parts oom)" "unwind profile_add printer_text"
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
is "a constant format links that one" "$(parts json)" "printer_json printer_text"
is "a variable one links them all" "$(parts any)" \
	"printer_json prom_print printer_text"
like "the first prints it" "$(./json)" '^\{"type":"snapshot".*"live":40,'
like "and so does the second" "$(./any)" '^\{"type":"snapshot".*"live":40,'

if have c++; then
	cat >first.cc <<-'END'
	#include <heaptally/heaptally.h>
	template <int, int> const htally_snapshot *none() { return nullptr; }
	int main()
	{
		auto *const write = &htally_snapshot_write;
		return write(none<0, 0>(), {}, 1) >= 0 ||
		       htally_snapshot_write(none<1, 2>(), HTALLY_FORMAT_JSON, 1) >= 0;
	}
	END
	sed -e '/write = /d' -e 's/return write.*/return/' first.cc >second.cc
	c++ first.cc "${flags[@]}" -o first && c++ -O2 second.cc "${flags[@]}" -o second
	ok "in C++, the calls that print are functions" ./first
	is "and optimized, they link only the format named" "$(parts second)" printer_json
fi
tap_done

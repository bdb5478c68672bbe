#!/bin/bash
# SPDX-License-Identifier: MIT
# The installed section 3 pages, against what the compiler sees in the headers.

# shellcheck source=tests/install/prefix.bash
. "${top_srcdir:?run this through make check}/tests/install/prefix.bash"
have groff || tap_done

pages=$(dirname "$(find "$stage" -name heaptally.3)")
headers=$prefix/include/heaptally
read -ra cflags < <(pkg-config --cflags "$prefix"/lib/pkgconfig/*.pc)

# Every prototype outside the *-inline.h files, with single spaces.
printf '#include "%s"\n' "$headers"/*.h >all.c
cc -E "${cflags[@]}" all.c |
	awk '/^# [0-9]/ { ours = /\/heaptally\/[^\/]*\.h"/ && !/-inline\.h"/ }
	     ours && !/^#/' | tr -s ' \t\n' ' ' | sed 's/[;}] /&\n/g' |
	sed 's/^static inline //; s/_Bool/bool/g; s/\* htally_/*htally_/; s/ $//' |
	grep -E '^[a-z][a-z0-9_ *]*[ *]htally_\w+\([^{]*\);$' |
	grep -v '^typedef \|^else \|^return ' >prototypes
grep -oE 'htally_\w+\(' prototypes | tr -d '(' | sort >names
nm -g --defined-only "$prefix"/lib/*.a | awk '$2 == "T" { print $3 }' |
	sort -u >symbols

ok "the prototypes were found" grep -qx htally_count_alloc names
is "there is a page for each function, and one overview" \
	"$(find "$pages" -name '*.3' -printf '%f\n' | sed 's/\.3$//' | sort |
		comm -3 - names)" heaptally
none "each is a symbol in an archive" "$(comm -23 names symbols)"

# One run for all of them, since groff is slow to start.
mkdir text
groff -man -ww -Tascii -P-cbou -rLL=78n "$pages"/*.3 2>warnings |
	awk '/^[a-z0-9_]+\(3\) +[a-z0-9_]+\(3\)$/ { close(file); file = $1; sub(/\(3\)/, "", file)
				   file = "text/" file }
	     file { print >file }'
none "they render without warnings" "$(<warnings)"
none "and fit in 80 columns" "$(grep -E '^ .{80}' text/*)"

# faults PROTOTYPE TEXT: prints what is wrong with a rendered page.
faults() {
	awk -v want="$1" '
	function squeeze(text) { gsub(/ /, "", text); return text }
	/^[A-Z]/ { section = $0; has[section] = 1; next }
	section == "NAME" && / - ./ { has["summary"] = 1 }
	section == "SYNOPSIS" && !/#include/ { shown = shown $0 }
	section == "NAME" && /^ +[^ ]/ && !indent { indent = index($0, $1) }
	section == "PARAMETERS" && NF && index($0, $1) == indent { listed = listed " " $1 }
	END {
		if (squeeze(shown) != squeeze(want))
			print FILENAME ": the synopsis differs"
		for (rest = want; match(rest, /[ *][A-Za-z0-9_]+[,)]/);
		     rest = substr(rest, RSTART + RLENGTH))
			named = named " " substr(rest, RSTART + 1, RLENGTH - 2)
		if (listed != named)
			print FILENAME ": lists" listed ", not" named
		if (!("summary" in has && "CONTEXT" in has))
			print FILENAME ": has no summary, or no context"
		if (("RETURN VALUE" in has) == (want ~ /^void [^*]/))
			print FILENAME ": the return value is wrong"
	}' "$2" 2>&1
}

while read -r prototype; do
	[[ $prototype =~ (htally_[a-z0-9_]+)\( ]]
	faults "$prototype" "text/${BASH_REMATCH[1]}"
done <prototypes >found
none "each has its function's prototype, parameters, context and result" \
	"$(<found)"
like "a renamed parameter would be seen" \
	"$(faults 'bool htally_poll(struct htally *t, void *ctx);' \
		text/htally_poll)" 'lists tally ctx, not t ctx'

none "the overview lists them all" \
	"$(grep -oE '^ +htally_\w+\(3\)$' text/heaptally | tr -d ' ' |
		sed 's/(3)//' | sort | comm -3 - names)"
none "every function that a page mentions exists" \
	"$(grep -ohE 'htally_\w+\(3?\)' text/* | sed 's/(.*//' | sort -u |
		comm -23 - names)"
like "a page describes the types that it needs" "$(<text/htally_new)" \
	'^ +uint64_t interval_ns;'
none "but not their private fields" "$(grep -l stack_low text/*)"
if have lexgrog; then
	ok "whatis can index them" lexgrog "$pages"/*.3
fi
tap_done

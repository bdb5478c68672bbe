#!/bin/bash
# SPDX-License-Identifier: MIT
# Any two headers compile together: no tag or macro has two definitions.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"
cd "$top_srcdir" || exit
read -ra cc <<<"${CC:-cc}"
mapfile -t flags < <(env -u MAKEFLAGS "${MAKE:-make}" -s -C "$top_builddir" lint-flags |
	sed -n 's/^lint-flag //p')

# together HEADER...
together() {
	printf '#include "%s"\n' "$@" |
		(cd "$top_builddir" && "${cc[@]}" "${flags[@]}" -Werror -fsyntax-only -xc -)
}

# arch.h includes its own architecture's.
mapfile -t library < <(find include lib purposes stats export sampler \
	-name '*.h' ! -path '*/disabled/*' ! -name arm64.h ! -name x86-64.h | sort)
like "the headers were found" "${library[*]}" 'lib/unwind/walk.h.* sampler/token.h'
ok "all of the library's" together "${library[@]}"
if [[ -x $top_builddir/heaptally ]]; then
	mapfile -t command < <(find tools -name '*.h' | sort)
	ok "with all of the command's" together "${library[@]}" "${command[@]}"
fi

# Tags in .c files too, which a debugger or LTO would confuse.
none "no tag of the library is defined twice" "$(
	grep -rhoE '^(struct|union|enum) htally_\w+ \{' --include='*.[ch]' \
		include lib purposes stats export sampler hosts | cut -d' ' -f2 | sort | uniq -d
)"
tap_done

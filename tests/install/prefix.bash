# SPDX-License-Identifier: MIT
# shellcheck shell=bash
# Installs the build under $prefix, and leaves the test in $tmp as a user.

# shellcheck source=tests/lib/tap.sh
. "${top_srcdir:?run this through make check}/tests/lib/tap.sh"

prefix=$tmp/prefix
stage=$tmp/stage

# DESTDIR catches whatever folders configure was given.
make_in_prefix() {
	env -u MAKEFLAGS "${MAKE:-make}" -C "$top_builddir" "$1" \
		DESTDIR="$stage" prefix="$prefix" libdir="$prefix/lib" \
		includedir="$prefix/include" pkgconfigdir="$prefix/lib/pkgconfig"
}

ok "make install" make_in_prefix install || tap_done
ln -s "$stage$prefix" "$prefix"
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig${PKG_CONFIG_PATH:+:$PKG_CONFIG_PATH}
cd "$tmp" || exit

# An instrumented archive links only with the runtime of its own compiler.
end_if_instrumented() {
	nm -u "$prefix/lib/libheaptally.a" |
		grep -Eq '__([atm]|ub)san_|__gcov_|llvm_gcda|__gnu_lto' || return 0
	skip "the archive is instrumented"
	tap_done
}

# needs PROGRAM: the shared libraries that it names.
needs() { readelf -d "$1" | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'; }

# shellcheck shell=bash
# shellcheck disable=SC2034 # the scripts that source this read its variables
# Records the known host, builds its plug-in, and finds the formats' consumers.

# shellcheck source=tests/tools/hosts.bash
. "${top_srcdir:?}/tests/tools/hosts.bash"
# shellcheck source=tests/tools/profile/pprof.bash
. "$top_srcdir/tests/tools/profile/pprof.bash"

sources=$top_srcdir/tests/tools/profile
host=$top_builddir/tests/tools/profile/host
read -ra cc <<<"${CC:-cc}"
read -ra cxx <<<"${CXX:-c++}"
unset HEAPTALLY_DEBUG_PATH

# record FILE[,OPTIONS] SCENE...: samples everything, unless OPTIONS differ.
record() { must "$host" "sample-bytes=all,budget=off,seed=1,record=$tmp/$1" "${@:2}"; }

# record_linked FILE PLUGIN: as if the host had been linked with the plug-in.
record_linked() {
	LD_PRELOAD=$2 ASAN_OPTIONS=verify_asan_link_order=0 record "$1" "plugin=$2"
}

# link_shared FILE COMPILER-AND-ARGUMENTS...: with a build id, unless they
# choose. Not every compiler asks the linker for one.
link_shared() {
	local id=-Wl,--build-id
	[[ ${*:2} != *--build-id* ]] || id=
	must "${@:2}" ${id:+"$id"} -shared -fPIC -o "$1"
}

# build FILE COMPILER-AND-FLAGS...: the plug-in.
build() { link_shared "$@" "$sources/plugin.c"; }

# line FILE FUNCTION: the line that is marked as the function's.
line() { grep -n "line of $2 " "$sources/$1" | cut -d: -f1; }

build_id() { readelf -n "$1" | sed -n 's/.*Build ID: //p'; }

# folded RECORDING [OPTION...]: leaves the lines in $out, from below main.
folded() {
	run export --format=folded "$@"
	out=$(awk '{ sub(/^.*;main;/, "") } 1' <<<"$out")
}

# weight: the sum of the folded lines in $out.
weight() { awk '{ sum += $NF } END { printf "%.0f\n", sum }' <<<"$out"; }

# squeezed: $out with single spaces.
squeezed() { sed 's/  */ /g; s/^ //' <<<"$out"; }

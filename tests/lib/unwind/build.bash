# shellcheck shell=bash disable=SC2154
# Building the tests of this folder with other compilers and flags.

here=$top_srcdir/tests/lib/unwind
flags=(-std=gnu11 -D_GNU_SOURCE -pthread -ffunction-sections
	-I"$top_srcdir" -I"$top_srcdir/include")

# base NAME COMPILER...: the unwinder and the rig, as objects in $tmp/NAME.
base() {
	local name=$1
	shift
	mkdir "$tmp/$name" && (
		cd "$tmp/$name" &&
			"$@" "${flags[@]}" -fPIC -c "$top_srcdir"/lib/unwind/*.c \
				"$top_srcdir"/lib/{strings,intern,vm}.c \
				"$top_srcdir"/tests/lib/{tap,stepping}.c "$here/rig.c"
	)
}

# build BASE TEST COMPILER...: makes $tmp/TEST.
build() {
	local name=$1 test=$2
	shift 2
	"$@" "${flags[@]}" -o "$tmp/$test" "$here/$test.c" "$here/shapes.c" \
		"$tmp/$name"/*.o -ldl -Wl,--gc-sections
}

# passes BASE TEST COMPILER...: builds it, and runs it under $runner if set.
passes() {
	build "$@" && ${runner:+"$runner"} "$tmp/$2"
}

# only_on_x86_64: ends the script elsewhere.
only_on_x86_64() {
	[[ $(uname -m) == x86_64 ]] && return
	skip "needs x86-64"
	tap_done
}

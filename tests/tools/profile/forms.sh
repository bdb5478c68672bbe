#!/bin/bash
# SPDX-License-Identifier: MIT
# Each form of debug data is read, or else a warning names it.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

have gcc objcopy readelf || tap_done
export HOME=$tmp/home
unset XDG_CACHE_HOME DEBUGINFOD_CACHE_PATH
whole='plugin;work;outer;middle;inner 4242'
outline='plugin;work;outer 4242'

# gives NAME STACK [WARNING]
gives() {
	folded a.htr
	is "$1" "$status/$out/$(grep -c warning <<<"$err")" "0/$2/$(($# > 2))" ||
		diag "$err"
	(($# < 3)) || like "$1: the warning" "$err" "warning: .*p.so .*$3"
}

fresh() {
	rm -rf p.so store "$HOME"
	build p.so gcc -O2 -g "$@"
	record a.htr plugin=./p.so
	id=$(build_id p.so)
}

# stow FILE: moves the debug data there.
stow() {
	mkdir -p "$(dirname "$1")"
	must objcopy --only-keep-debug p.so "$1"
	must objcopy --strip-all p.so
}

built_with() { grep -q "define HAVE_$1" "$top_builddir/config.h"; }

# spoil SECTION OFFSET
spoil() {
	poke p.so $((16#$(readelf -SW p.so |
		sed -n "s/.* $1  *PROGBITS *[0-9a-f]* \([0-9a-f]*\) .*/\1/p") + $2)) 0
}

fresh
if ! objcopy --compress-debug-sections=zstd p.so 2>/dev/null; then
	skip "this objcopy has no zstd"
elif built_with ZSTD; then
	gives "zstd sections" "$whole"
	spoil .debug_info 24
	gives "damaged ones" "$outline" "damaged zstd"
else
	skip "built without libzstd"
fi

if have xz; then
	fresh
	must objcopy --only-keep-debug p.so mini
	must objcopy --strip-debug --strip-symbol=work mini
	must xz -f mini
	must objcopy --strip-all --add-section .gnu_debugdata=mini.xz p.so
	if built_with LZMA; then
		gives .gnu_debugdata "$outline"
		spoil .gnu_debugdata 40
	fi
	folded a.htr
	like "or a warning" "$err" 'warning: .*p.so has .*\.gnu_debugdata'
fi

for version in '' --dwarf-5; do
	have dwz || break
	fresh
	cp p.so q.so
	must dwz ${version:+"$version"} -m common -M /nowhere/common.debug p.so q.so
	gives "dwz $version without its shared file" "$outline" "dwz's shared file /nowhere/common"
	mkdir store && mv common store/common.debug
	HEAPTALLY_DEBUG_PATH=store gives "and with it" "$whole"
done

for cache in .cache/debuginfod_client .debuginfod_client_cache; do
	fresh
	stow "$HOME/$cache/$id/debuginfo"
	gives "debuginfod's cache in ~/$cache" "$whole"
done
mv "$HOME/$cache" store
DEBUGINFOD_CACHE_PATH=store gives "or where its variable says" "$whole"
rm "store/$id/debuginfo" && mv p.so "store/$id/executable"
DEBUGINFOD_CACHE_PATH=store folded a.htr
like "which may have the binary" "$out" '^plugin;work;'
DEBUGINFOD_URLS=file://$tmp/store LD_DEBUG=files run profile a.htr
is "with libdw loaded, debuginfod's client is not" \
	"$(grep -c -m 1 libdw <<<"$err")/$(grep -c libdebuginfod <<<"$err")" 1/0

long=$(printf '5a%.0s' {1..39})
fresh "-Wl,--build-id=0x${long}01"
gives "a build id of 40 bytes" "$whole"
stow "store/.build-id/5a/${id:2}.debug"
rm p.so
HEAPTALLY_DEBUG_PATH=store gives "finds its debug file" "$whole"
build p.so gcc -O2 -g -DOUTER=other "-Wl,--build-id=0x${long}02"
folded a.htr
like "and its last byte counts" "$err" "has changed.* ${long}01"

fresh -g0
stow "store/.build-id/${id:0:2}/${id:2}.debug"
HEAPTALLY_DEBUG_PATH=store gives "a debug file with only symbols" "$outline"

fresh
build q.so gcc -O2 -g -DOUTER=other
must objcopy --only-keep-debug q.so p.debug
must objcopy --strip-debug --add-gnu-debuglink=p.debug p.so
gives "a debug link to another build" "$outline" "p.debug, but that is of another build"

fresh
must objcopy --strip-all p.so
poke p.so 40 0 && poke p.so 60 0
folded a.htr
like "no section headers" "$out" '^plugin;work;p.so\+0x'

must gcc -gdwarf-4 -gsplit-dwarf -O2 -fPIC -c "$sources/plugin.c" -o split.o
link_shared p.so gcc split.o
record a.htr plugin=./p.so
if have llvm-dwp; then
	must llvm-dwp split.dwo -o p.so.dwp
	rm split.dwo
	if pkg-config --atleast-version=0.191 libdw; then
		gives "a .dwp" "$whole"
	else
		gives "a .dwp" "$outline" 'p\.so\.dwp.*0\.191'
	fi
fi
rm -f split.dwo p.so.dwp
gives "a missing .dwo" "$outline" 'split\.dwo'

tap_done

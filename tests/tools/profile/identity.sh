#!/bin/bash
# SPDX-License-Identifier: MIT
# Only a module's own files give it names, and they are found where they may be.
# shellcheck source=tests/tools/profile/profiles.bash
. "${top_srcdir:?}/tests/tools/profile/profiles.bash"

have objcopy readelf || tap_done

named() {
	folded "${2-a.htr}"
	is "$1" "$status/$out/$(grep -c warning <<<"$err")" \
		"0/plugin;work;outer;middle;inner 4242/0" || diag "$err"
}

# unnamed NAME REGEX
unnamed() {
	folded a.htr
	like "$1: addresses" "$status/$out" '^0/plugin(;p.so\+0x[0-9a-f]+){2} 4242$'
	is "$1: one warning" "$(grep -Ec "warning: .*/p.so $2" <<<"$err")" 1 ||
		diag "$err"
}

build p.so "${cc[@]}" -O2 -g -Wl,--build-id
record_linked a.htr,string-space=16 ./p.so
folded a.htr
like "a path with no room: addresses" "$out" ';\[unnamed\]\+0x[0-9a-f]+ 4242$'
like "a path with no room: the cause" "$err" \
	"warning: \[unnamed\] has lost its path .*string-space.* $(build_id p.so)"

for id in sha1 none; do
	flags=("${cc[@]}" -O2 -g "-Wl,--build-id=$id")
	rm -rf p.so ./*.debug saved && mkdir saved
	build p.so "${flags[@]}"
	record_linked a.htr ./p.so
	named "build id $id: unchanged"
	cp -p p.so saved/
	build p.so "${flags[@]}" -DOUTER=other
	unnamed "rebuilt" "has changed"
	address=$(sed 's/.*+//; s/ .*//' <<<"$out")
	have llvm-addr2line && is "the address is one for addr2line" \
		"$(llvm-addr2line -fe saved/p.so "$address" | head -n 1)" inner
	HEAPTALLY_DEBUG_PATH=/nowhere::$tmp/saved named "a saved copy serves"
	head -c 100 saved/p.so >p.so
	unnamed "cut short" "has changed"
	rm p.so && mkfifo p.so
	unnamed "a FIFO in its place" "has changed"
	rm p.so
	unnamed "removed" "is missing"

	build p.so "${flags[@]}" -DOUTER=other
	must objcopy --only-keep-debug p.so other.debug
	build p.so "${flags[@]}"
	must objcopy --only-keep-debug p.so link.debug
	must objcopy --strip-all --add-gnu-debuglink=link.debug p.so
	record_linked a.htr ./p.so
	named "a debug link"
	mv link.debug saved/ && mv other.debug link.debug
	folded a.htr
	like "but not to another build" "$out" '^plugin;work;p.so\+0x'
done
record a.htr plugin=./p.so
unnamed "no build id, and loaded by dlopen" "has no build id"

build p.so "${cc[@]}" -O2 -g -Wl,--build-id
id=$(build_id p.so)
mkdir -p "store/.build-id/${id:0:2}"
must objcopy --only-keep-debug p.so "store/.build-id/${id:0:2}/${id:2}.debug"
must objcopy --strip-all p.so
record a.htr plugin=./p.so
HEAPTALLY_DEBUG_PATH=store named "a debug file by build id"
rm p.so
HEAPTALLY_DEBUG_PATH=store named "with no binary at all"
unnamed "without it" "is missing.*HEAPTALLY_DEBUG_PATH.*$id"

# A debuginfod client would read this folder, and make its cache.
mkdir -p "server/buildid/$id"
cp "store/.build-id/${id:0:2}/${id:2}.debug" "server/buildid/$id/debuginfo"
DEBUGINFOD_URLS=file://$tmp/server DEBUGINFOD_CACHE_PATH=$tmp/cache \
	unnamed "debuginfod is not asked" "is missing"
ok "or even started" test ! -e cache

build p.so "${cc[@]}" -O2 -g
build q.so "${cc[@]}" -O2 -g -DOUTER=other
record a.htr plugin=./p.so plugin=./q.so
folded a.htr
is "libraries that took turns at one address" "$(cut -d';' -f3 <<<"$out" | sort)" \
	$'other\nouter'

cp "$host" deployed
must ./deployed sample-bytes=all,record=live.htr keep=1 \
	"shell=rm deployed; '$heaptally' export \$PPID -o live.folded"
like "a live host whose program was removed" "$(<live.folded)" ';main;keep 1000$'

# As top would: one symbolizer, while the file is written over in place.
address=$(nm p.so | awk '$3 == "work" { print $1 }')
coproc "$top_builddir/tests/tools/profile/lookup" p.so "$(build_id p.so)" 2>&1
reap "$COPROC_PID"
ask() { echo "$1" >&"${COPROC[1]}" && for _ in 1 2 3; do
	read -r -t 60 -u "${COPROC[0]}" reply && printf '%s ' "$reply"
done; }
ask "$address" >before
: >p.so
ask "$(printf %x $((16#$address + 1)))" >after
like "a binary in use" "$(<before)" ' work '
like "that is emptied is let go" "$(<after)" ' p.so\+0x'

# Seeded damage to the DWARF, behind a build id that still matches.
build p.so "${cc[@]}" -O2 -g -Wl,--build-id
record a.htr plugin=./p.so
cp p.so whole.so
read -r start size < <(readelf -SW p.so |
	sed -n 's/.*\.debug_info *PROGBITS *[0-9a-f]* \([0-9a-f]*\) \([0-9a-f]*\).*/\1 \2/p')
RANDOM=1 statuses=
for _ in {1..25}; do
	cp whole.so p.so
	poke p.so $((16#$start + RANDOM % (2 * 16#$size))) $((RANDOM * RANDOM))
	run profile a.htr --depth=2
	statuses+=$status
done
like "damaged DWARF is survived" "$statuses" '^0{25}$'

tap_done

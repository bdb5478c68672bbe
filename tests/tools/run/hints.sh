#!/bin/bash
# SPDX-License-Identifier: MIT
# The summary ends with the command that looks inside a runtime.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

hint() { sed -n '$s/^heaptally: found [^:]*: \(heaptally run .*\)/\1/p' <<<"$err"; }

# hinted NAME HOST COMMAND...
hinted() {
	record -- "${@:3}"
	is "$1" "$(hint)" "heaptally run --host=$2 -- ${*:3}"
}

# unhinted NAME [OPTION...] -- COMMAND...
unhinted() {
	record "${@:2}"
	like "$1: no hint" "$status ${err##*$'\n'}" '^0 heaptally: for charts'
}

is_built() {
	[[ -f $top_builddir/heaptally-$1.so ]] && return
	skip "the $1 host is not built"
	return 1
}

# Stand-ins export what a runtime is known by.
exports() { printf 'void %s(void) {}\n' "$@"; }
main='int main(void) { return 0; }'
program() { compile "$1" "$2$main" -rdynamic; }
library() { compile "$1" "$2" -shared -fPIC -Wl,-soname,"${1##*/}" -Wl,--no-as-needed "${@:3}"; }
python() { exports Py_Initialize "${@:2}" && echo "const unsigned long Py_Version = $1;"; }
lua=$(exports lua_gettop lua_newuserdatauv lua_setcstacklimit lua_newstate)

unhinted "an ordinary program" -- "$subject" failures
program lua53 "$(exports lua_gettop lua_newstate)"
unhinted "Lua 5.3" -- ./lua53
compile hidden "$lua$main"
unhinted "a Lua that hides its symbols" -- ./hidden
program own-gc "$(exports GC_get_heap_size)"
unhinted "libgc linked in" -- ./own-gc
program python310 "$(exports Py_Initialize)"
unhinted "Python 3.10" -- ./python310
program python315 "$(python 0x030f00f0)"
unhinted "a later Python" -- ./python315
program python-t "$(python 0x030d00f0 _Py_DecRefShared)"
unhinted "a free-threaded Python" -- ./python-t

mkdir lib alone
library lib/libscript.so "$lua
#include <stdlib.h>
static void *volatile kept;
__attribute__((constructor)) static void start(void) { kept = malloc(64 << 20); }"
compile opens '#include <dlfcn.h>
int main(void) { return !dlopen("lib/libscript.so", RTLD_NOW); }' -ldl
unhinted "a Lua from dlopen" -- ./opens

program lua54 "$lua"
cp "$heaptally" "$top_builddir/heaptally-malloc.so" alone
try alone/heaptally run -o r.htr -- ./lua54
# It may have found one that is installed.
[[ $(hint) ]] || like "a host that was not built" "${err##*$'\n'}" \
	"found Lua in lua54, but the lua host was not built.* install liblua5.4-dev"

if is_built lua; then
	hinted "Lua linked in" lua ./lua54
	# shellcheck disable=SC2016 # for the dynamic linker
	library lib/libmiddle.so '' lib/libscript.so -Wl,-rpath,'$ORIGIN'
	# shellcheck disable=SC2016
	compile user "$main" -Wl,--no-as-needed lib/libmiddle.so -Wl,-rpath,'$ORIGIN/lib' -Wl,-rpath-link,lib
	record -O sample-bytes=off,pins=off -- ./user
	is "a library's library" "$(hint)" "heaptally run --host=lua -- ./user"
	unhinted "with a host chosen" --host=malloc -- ./lua54
	record -q -- ./lua54
	is "nor with -q" "$status/$err" 0/
	unhinted "a child that is not recorded" -- sh -c './lua54; true'
	record --children -- sh -c './lua54; ./lua54; true'
	is "one that is" "$(grep -c 'found Lua' <<<"$err") $(hint)" \
		"1 heaptally run --host=lua --children -- sh -c './lua54; ./lua54; true'"

	# shellcheck disable=SC2016 # they are to stay as they are
	words=('' 'a b' "it's" '$HOME' '`id`' '*' 'a\b' $'two\nlines\\' $'\e[2J\'' $'\xff' 'é' '~' '=a' '!' '#'
		"$(printf '%09000d' 0)")
	record -- ./lua54 "${words[@]}"
	eval "set -- $(hint)"
	is "a shell reads the same words back" "$(printf '%q ' "${@:6}")" "$(printf '%q ' "${words[@]}")"
	none "and a terminal gets no control character" "$(hint | tr -d '\n -~\303\251')"
fi

# works NAME HOST SPACE COMMAND...: the hint is run as it stands.
works() {
	hinted "$1" "$2" "${@:4}"
	rm -f ./*.htr
	PATH=$top_builddir:$PATH try bash -c "$(hint)"
	like "$1: it looks inside" "$status $(counters ./*.htr | xargs)" "^0 .* purpose $3 "
}

if have lua5.4 && is_built lua; then
	printf '#!/usr/bin/env lua5.4\nx = {}\n' >script.lua && chmod +x script.lua
	works "a #! script through env" lua lua ./script.lua
fi
if have guile && is_built boehm; then
	works Guile boehm '(boehm|gc)' guile -c 1
fi
if have java && is_built jvm; then
	works java jvm '(java|jvm)[a-z-]*' java -XX:-UsePerfData -version
fi
if is_built python; then
	built=$(sed -n 's/^PYTHON_FOUND = \([^ ]*\).*/\1/p' "$top_builddir/Makefile")
	printf '#!/bin/sh\nexec %s -c pass\n' "$built" >wrapper && chmod +x wrapper
	works "a wrapper that execs Python" python pymalloc ./wrapper
	for minor in 11 12 13 14; do
		program python3 "$(python $((3 << 24 | minor << 16)))"
		record -- ./python3
		if grep -q "^PYTHON${minor}_CFLAGS = ." "$top_builddir/Makefile"; then
			is "3.$minor, which it is built for" "$(hint)" "heaptally run --host=python -- ./python3"
		else
			like "3.$minor, which it is not" "${err##*$'\n'}" "found CPython 3.$minor .* not built for"
		fi
	done
fi

tap_done

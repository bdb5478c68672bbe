#!/bin/bash
# SPDX-License-Identifier: MIT
# What `heaptally run` can't record, and where its recording may go.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

refused() {
	run run "${@:3}"
	failed "'${*:3}'" "$1" "$2"
}

refused 125 "missing the command"
refused 125 "option '--dog'" --dog echo ran
refused 125 "unknown host 'dog'" --host=dog echo ran
refused 125 "interval.*ms or min" -O interval=5m echo ran
refused 125 "needs the name of a file" -o - echo ran
refused 125 "is a folder" -o . echo ran
refused 125 "No such file" -o nowhere/r.htr echo ran
refused 125 "max-" -o r.htr -O max-purposes=2 echo ran
refused 127 "can't run no-such-program: No such file" no-such-program
echo precious >notes
refused 126 "can't run ./notes: Permission denied" ./notes
refused 125 "not a recording" -o notes echo ran
is "which is left alone" "$(<notes)" precious
none "none of these leaves a file" "$(find . -name '*htr*' -o -name '*draft*')"

hello='int puts(const char *); int main(void) { return puts("ran") < 0; }'
compile dynamic "$hello"
cp dynamic set-uid && chmod u+s set-uid
cp dynamic set-gid && chmod g+s set-gid
refused 125 "set-uid is set-uid.*not run" ./set-uid
refused 125 "set-gid is set-gid" ./set-gid
cp dynamic foreign && poke foreign 18 $((1 << 16 | 999))
refused 125 "another architecture" ./foreign
if compile static "$hello" -static; then
	refused 125 "static is statically linked" ./static
	PATH=$PATH:$tmp refused 125 "$tmp/static is statically linked" static
	echo "#! $tmp/static -x" >script && chmod +x script
	refused 125 "script has an interpreter that is static" ./script
	record -- env ./static
	is "an exec of a static program goes ahead" "$status $out" "0 ran"
	like "with a warning" "$err" "statically linked, so the recording ends"
	record -- sh -c 'exec ./static 2>errors'
	none "which is not put into the program's own file" "$(<errors)"
	record --children -- sh -c './static; ./static; ./dynamic; true'
	like "the summary counts static children" "$err" '^ +processes .*; 2 programs ran unrecorded$'
	like "and says why" "$err" '2 children could not be recorded; the first: ./static is statically'
else
	skip "not installed: a static libc"
fi

# Stand-ins for the sanitizers' libraries, which end a program that has us.
for name in libasan.so.8 libtsan.so.2; do
	compile $name '#include <dlfcn.h>
#include <string.h>
#include <unistd.h>
__attribute__((constructor)) static void check(void) {
	Dl_info first;
	if (dladdr(dlsym(RTLD_DEFAULT, "malloc"), &first) && strstr(first.dli_fname, "heaptally-malloc"))
		_exit(9);
}' -D_GNU_SOURCE -shared -fPIC -Wl,-soname,$name -ldl
	compile sanitized "$hello" -Wl,--no-as-needed ./$name -Wl,-rpath,"$tmp"
	refused 125 "sanitized uses a sanitizer's library" ./sanitized
	record -q --children -- sh -c "./sanitized && LD_PRELOAD=./$name ./dynamic && true"
	is "a child with $name runs as it would alone" "$status $(xargs <<<"$out$err")" "0 ran ran"
done
compile shows '#include <stdio.h>
#include <stdlib.h>
int main(void) { puts(getenv("LD_PRELOAD")); }' -Wl,--no-as-needed ./libasan.so.8 -Wl,-rpath,"$tmp"
# shellcheck disable=SC2016 # the command's shell expands it
record -q --children -- sh -c 'LD_PRELOAD=libm.so.6:$LD_PRELOAD env ./shows; true'
is "such a child keeps only the other preloads" "$status $out" "0 libm.so.6"

compile own-malloc '#include <stddef.h>
static char pool[1 << 20], *next = pool;
void *malloc(size_t size) { return (next += (size + 15) & -16) - ((size + 15) & -16); }
void free(void *block) { (void)block; }
int main(void) { return !malloc(5); }'
record -- ./own-malloc
like "a program with its own malloc is told of" "$status $err" "^0 .*has its own malloc"
compile address '#include <stdlib.h>
int main(void) { void *(*volatile get)(size_t) = malloc; return !get(5); }' -fno-pie -no-pie
record -q -- ./address
is "one that only takes its address is not" "$status/$err" 0/

record -- "$subject" hold 2 </dev/null
run run -o r.htr -- "$subject" hold 4 </dev/null
between "a second run replaces the recording" "$(total 4)" 4000000 5000000
ln -s r.htr link
run run -o link -- "$subject" hold 6 </dev/null
between "a link is followed" "$(total 4)" 6000000 7000000
run run -O 'record=a\,b' -O name=cat -- true
like "record= is as -o, and -O adds up" "$("$heaptally" cat a,b 2>&1)" "^heaptally: cat "
run run -o /dev/null -- true
is "a device takes a copy" "$status/$(ls auto)" 0/
"$heaptally" run -q -o /dev/stdout -- "$subject" failures | cat >piped
ok "and so does a pipe" "$heaptally" cat piped

launch -o r.htr -- "$subject" hold 1
refused 125 "live host" -o r.htr echo ran
land

mkdir gone && cd gone || exit
run run -- rmdir ../gone
cd "$tmp" || exit
like "with nowhere to save it, the recording stays" "$status $(xargs <<<"${err//\'/}")" \
	"^0 .*stays in $HEAPTALLY_DIR/rmdir-"
ok "and is whole" "$heaptally" cat auto/rmdir-*.htr

record -- rm r.htr
failed "a command that removes its recording" 125 "or the file was removed"

mkdir alone && cp "$heaptally" alone
for pair in sqlite:libsqlite3-dev python:python3-dev jvm:default-jdk-headless; do
	try alone/heaptally run --host="${pair%:*}" -o r.htr true
	# It may have found one that is installed.
	[[ $status == 0 ]] || failed "without its preload" 125 \
		"heaptally-${pair%:*}.so is neither.* install ${pair#*:} "
done

tap_done

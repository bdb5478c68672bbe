#!/bin/bash
# SPDX-License-Identifier: MIT
# A Java program behaves as it does alone, however its JVM is started.

# shellcheck source=tests/hosts/jvm/jvm.bash
. "${top_srcdir:?}/tests/hosts/jvm/jvm.bash"

program=(java -Xmx64m Subject describe spawn fill exit)
try "${program[@]}"
alone="$status/$out/$err"
like "alone, it runs out of memory and goes on" "$out" '^caught$'
record -q --host=jvm -- "${program[@]}"
is "its arguments, environment, threads, children, output and status are the same" \
	"$status/$out/$err" "$alone"
between "and it was recorded" "$(row java objects 8)" $((48 * mib)) $((64 * mib))

record --host=jvm -- sh -c 'exec java Subject early'
between "behind a script that ends in exec" "$(row java objects 4)" $((24 * mib)) $((48 * mib))

record --host=jvm -- true
like "a program with no JVM" "$err" 'true left no recording'

jvm '' -XX:+NoSuchOption Subject
like "a JVM that fails to start says why itself" "$status $err" '^1 .*NoSuchOption'

jvm budget=off -XX:NativeMemoryTracking=summary Subject direct
near "direct buffers, with the JVM's own tracking on" "$(held Subject.direct)" $((32 * mib)) 5

home=$(java -XshowSettings:properties -version 2>&1 | sed -n 's/^ *java.home = //p')
if compile embed "$(<"$top_srcdir/tests/hosts/jvm/embed.c")" \
	-I"$home/include" -I"$home/include/linux" \
	-L"$home/lib/server" -Wl,-rpath,"$home/lib/server",--allow-shlib-undefined -ljvm; then
	record --host=jvm -O budget=off -- ./embed
	like "a program that is linked with the JVM" "$(holders --by=type)" '^ *32\.0 MiB .* int\[\]$'
else
	ok "a program that is linked with the JVM compiles" false
fi

tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# Java's samples, against the bytes that ThreadMXBean counted for each method.

# shellcheck source=tests/hosts/jvm/jvm.bash
. "${top_srcdir:?}/tests/hosts/jvm/jvm.bash"

# At 32 KiB, 24 MiB are 768 samples, and five deviations 18%.
for collector in Serial G1; do
	flags=("${fair[@]}")
	[[ $collector == G1 ]] || flags=(-XX:+UseSerialGC)
	jvm budget=off,sample-bytes=32K "${flags[@]}" -Xmn128m \
		Subject keep chain garbage collect garbage
	near "$collector: arrays that are kept" "$(held Subject.keep)" "$(said keep)" 12
	near "$collector: objects that are kept" "$(held Subject.chain)" "$(said chain)" 19
	near "$collector: garbage is allocated" \
		"$(stacks_hold Subject.churn allocated)" "$(said garbage)" 14
	near "$collector: half of it is not yet collected" \
		"$(stacks_hold Subject.churn live)" $(($(said garbage) / 2)) 19
	between "$collector: but none of it has survived" \
		"$(held Subject.churn)" 0 $((64 << 10))
done
like "a holder has its method, line and type" "$(holders --by=line,type --depth=1)" \
	" Subject\.keep  Subject\.java:$(line_of "keep's line")  java/objects  byte\[\]$"
like "a nested class is spelled as in Java" "$(holders --by=type)" ' Subject[$]Link$'
like "an unbiased sampler gives intervals" "$(holders)" 'MiB - .* Subject.keep'

# The 400 workers take 50 MiB, in 800 samples. Left to the JVM, all have the same gaps.
jvm budget=off,sample-bytes=64K "${fair[@]}" Subject mixed workers
near "small objects among large ones" "$(stacks_hold Subject.small allocated)" $((256 * mib)) 9
near "and the large ones" "$(stacks_hold Subject.large allocated)" $((256 * mib)) 9
near "short threads" "$(stacks_hold '^java.lang.Thread.run.*Subject.churn [0-9]' allocated)" $((50 * mib)) 19
like "have their name as a label" "$(holders --by=label --profile=allocated)" ' worker$'

# The budget widens the distance and thins, so 1 GiB may be only 100 samples.
jvm '' Subject churn keep churn direct collect
near "by default: allocated" "$(stacks_hold Subject.churn allocated)" "$(said churn)" 60
between "by default: what is kept" "$(held Subject.keep)" $((16 * mib)) "$(row java objects 4)"
between "by default: what is not" "$(held Subject.churn)" 0 $((8 * mib))
like "by default: the summary names the holder" "$err" 'Subject\.keep'
if ((version < 25)); then
	like "a biased sampler is called that" "$(holders)" "before JDK 25, the JVM's sampler"
	none "and gives no intervals" "$(holders | grep 'MiB - .* Subject.keep')"
else
	none "a fair sampler is not called biased" "$(holders | grep 'before JDK 25')"
fi

jvm '' -Xmx400m Subject crowd collect
like "by default, with threads: the first finding is the leak" \
	"$(grep -A1 '^Findings' <<<"$err")" ' (growth|holder) +Subject\.leak '
between "and has much of its size" "$(held Subject.leak)" $((32 * mib)) "$(row java objects 4)"
between "what comes between a pause and its sweep is counted" \
	"$(row java objects 6)" $((3072 * mib)) $((3200 * mib))

jvm budget=off -XX:+UseG1GC -Xms512m -XX:+AlwaysPreTouch Subject keep collect
like "a heap that is mostly free room still has its holder" "$err" '^  holder +Subject\.keep '
like "and that room is told" "$(tr -s '\n ' ' ' <<<"$err")" 'free room that the collector keeps'
like "the summary has no count of calls, which the JVM lacks" "$err" '^  allocated +[0-9.]+ [MG]iB$'

# An object of over 30 distances is sure to be sampled, at its own size.
LC_ALL=C.UTF-8 jvm budget=off,sample-bytes=64K -Xcheck:jni "${fair[@]}" \
	Subject direct deep names collect
none "-Xcheck:jni finds no fault" "$(grep -i warning <<<"$out$err")"
near "direct buffers are on their Java caller" \
	"$(held 'Subject.direct;java.nio.ByteBuffer.allocateDirect;')" $((32 * mib)) 1
like "with its line, and in malloc's space" "$(holders --by=line,purpose --depth=1)" \
	" Subject\.direct  Subject\.java:$(line_of "direct's line")  malloc/"
is "a deep stack is whole" "$("$heaptally" export --format=folded r.htr 2>/dev/null |
	awk -F';' '/^Subject.main;Subject.act;Subject.descend/ && NF > most { most = NF }
		END { print most }')" 3002
like "an array of arrays" "$(holders --by=type)" ' java\.lang\.String\[\]\[\]$'
like "names are in UTF-8, and a lambda's has no address" \
	"$("$heaptally" export --format=folded r.htr 2>/dev/null)" \
	"Subject\.$(printf '\360\235\220\200');Subject[$][$]Lambda[0-9$]*\.get;"

jvm budget=off,sample-bytes=64K,stack-depth=100 "${fair[@]}" Subject deep collect
near "stack-depth cuts a stack, and says so" "$(held '^\[cut\];Subject.descend')" $((16 * mib)) 1

jvm sample-bytes=all "${fair[@]}" Subject little collect
is "sample-bytes=all is exact from the start" \
	"$(stacks_hold 'Subject.keep [0-9]' allocated)" $((256 << 10))

jvm exact=0,budget=off,sample-bytes=32K "${fair[@]}" Subject keep collect
near "exact=0 still samples" "$(held Subject.keep)" "$(said keep)" 12

tap_done

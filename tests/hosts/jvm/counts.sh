#!/bin/bash
# SPDX-License-Identifier: MIT
# The Java heap's counters and collections, against the JVM's own log.

# shellcheck source=tests/hosts/jvm/jvm.bash
. "${top_srcdir:?}/tests/hosts/jvm/jvm.bash"

# Each pause in the log, as: kind, cause, MiB before, MiB after, microseconds.
logged() {
	sed -En 's/^GC\([0-9]+\) Pause (.*) ([0-9]+)M->([0-9]+)M\([0-9]+M\) ([0-9]+)\.([0-9]+)ms$/\1;\2;\3;\4\5/p' gc.log |
		sed -E 's/ \(Evacuation Failure[^)]*\)//
			s/^Young (\([^)]*\) )?\(([^;]*)\);/young;\2;/
			s/^Full \(([^;]*)\);/full;\1;/
			s/^(Remark|Cleanup);/concurrent;;/'
}

recorded() {
	# shellcheck disable=SC2016 # jq's own variables
	events 'foreach .[] as $e ({};
		if $e.type == "gc_request" then .reason = $e.reason
		elif $e.type == "gc_start" then .before = $e.reserved_pages
		else . end;
		select($e.type == "gc_end") |
		[$e.kind, if $e.kind == "concurrent" then "" else .reason end,
		 (.before, $e.reserved_pages | . / 256 | floor),
		 ($e.pause_ns / 1000 | floor)] | map(tostring) | join(";"))'
}

# worst COLUMN: the largest difference between the two lists.
worst() {
	paste -d ';' <(logged) <(recorded) | awk -F';' -v n="$1" '
		{ d = $n - $(n + 5); if (d * d > most * most) most = d }
		END { print NR ? (most < 0 ? -most : most + 0) : "none" }'
}

sum() { awk -F';' -v n="$1" '{ sum += $n } END { print sum + 0 }'; }

log=(-Xlog:gc:file=gc.log:none:filecount=0)

# A young generation of a set size keeps the log to one collection for each pause.
for collector in G1 Serial Parallel; do
	jvm '' "-XX:+Use${collector}GC" -Xms400m -Xmx400m -Xmn96m "${log[@]}" \
		Subject keep churn collect churn
	is "$collector: it runs" "$status" 0 || diag "$err"
	# Parallel may begin a full collection with a young one, in one pause.
	is "$collector: the kinds and causes are those of the log" \
		"$(recorded | cut -d';' -f1,2)" "$(logged | cut -d';' -f1,2)"
	like "$collector: one was asked for" "$(recorded)" '^full;System.gc\(\);'
	if [[ $collector != Parallel ]]; then
		between "$collector: MiB before each" "$(worst 3)" 0 2
		between "$collector: MiB after each" "$(worst 4)" 0 1
	fi
	between "$collector: the peak" $(($(row java objects 8) / mib - \
		$(logged | cut -d';' -f3 | sort -n | tail -n 1))) -2 24
	# The two clocks start a little apart, and a thread may stall in between.
	near "$collector: the pauses, in microseconds" "$(recorded | sum 5)" \
		"$(logged | sum 5)" 75
	near "$collector: bytes allocated, by ThreadMXBean" \
		"$(row java objects 6)" "$(said total)" 3
	is "$collector: the pools add up" $(($(row pools eden 4) + \
		$(row pools survivor 4) + $(row pools old 4))) "$(row java objects 4)"
	between "$collector: what is kept is old" "$(row pools old 4)" \
		"$(said keep)" $(($(said keep) + 12 * mib))
	near "$collector: mapped" "$(row java total 4)" $((400 * mib)) 5
done

jvm '' "${log[@]}" Subject keep churn collect
is "by default: as many collections as in the log" \
	"$(recorded | wc -l)" "$(logged | wc -l)"
between "by default: what is left" "$(($(row java objects 4) / mib - \
	$(logged | tail -n 1 | cut -d';' -f4)))" 0 8
between "by default: malloc is counted too" "$(total 4)" "$mib" $((200 * mib))

jvm '' -XX:+UseG1GC -XX:+ExplicitGCInvokesConcurrent "${log[@]}" Subject keep collect
is "the pauses of G1's marking have a kind of their own" \
	"$(recorded | cut -d';' -f1 | xargs)" "$(logged | cut -d';' -f1 | xargs)"
like "and there are some" "$(recorded)" '^concurrent;'

jvm '' -XX:-UsePerfData -XX:+UseSerialGC -Xmn32m "${log[@]}" Subject keep garbage
like "-XX:-UsePerfData: it says what is missing" "$err" \
	'-XX:-UsePerfData .* no kind and no cause'
is "-XX:-UsePerfData: the sizes are there" "$(worst 3) $(worst 4)" '0 0'

if java -XX:+UseZGC -version 2>/dev/null; then
	jvm budget=off,sample-bytes=64K -XX:+UseZGC -Xmx400m Subject keep churn collect
	like "ZGC: it says what is missing" "$err" 'ZGC shows no pools and no survivors'
	near "ZGC: what is kept is live" "$(held Subject.keep)" "$(said keep)" 25
	between "ZGC: the dead are not" "$(held Subject.churn)" 0 "$mib"
else
	skip "this JVM has no ZGC"
fi

tap_done

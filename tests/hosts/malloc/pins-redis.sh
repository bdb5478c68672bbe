#!/bin/bash
# SPDX-License-Identifier: MIT
# Pins in Redis once it has lost nine keys in ten, against jemalloc's own figures.
# shellcheck source=tests/tools/run/run.bash
. "${top_srcdir:?}/tests/tools/run/run.bash"

have redis-server redis-cli jq || tap_done
printf '%s\n' "port 0" "unixsocket $tmp/socket" "dir $tmp" 'save ""' \
	"enable-debug-command local" >redis.conf
redis() { redis-cli -s "$tmp/socket" "$@"; }
info() { redis info memory | sed -n "s/^$1:\([0-9]*\).*/\1/p"; }
figure() { jq "$1" pages.json; }

launch -o r.htr -- redis-server redis.conf
answers() { [[ $(redis ping 2>&1) == PONG ]]; }
ok "redis starts" await answers || tap_done
if [[ $(redis info memory) != *mem_allocator:jemalloc* ]]; then
	skip "this Redis is not built on jemalloc"
	redis shutdown nosave
	land
	tap_done
fi
redis debug populate 500000 key 200 >/dev/null
redis eval 'math.randomseed(1)
	for i = 0, 499999 do
		if math.random() < 0.9 then redis.call("del", "key:" .. i) end
	end' 0 >/dev/null

# Redis renews these figures ten times a second, and shrinks its table then.
settled() {
	local before=${frag-}
	sleep 0.3
	frag=$(info allocator_frag_bytes)
	((frag > 50 << 20 && frag / 200000 == ${before:-0} / 200000))
}
ok "it reports its fragmentation" await settled
"$heaptally" pages --json r.htr >pages.json 2>/dev/null
echo "# allocator_frag_bytes $frag; waste $(figure .waste_bytes), empty $(figure .empty_bytes)"

# jemalloc counts by slabs of several pages, so some of its share is empty pages.
between "waste on pages in use is most of that" \
	$((100 * $(figure .waste_bytes) / frag)) 70 110
between "and the rest is among the pages that hold nothing" \
	$((100 * $(figure '.waste_bytes + .empty_bytes') / frag)) 90 150
like "the values' maker pins the most" \
	"$(figure '.types | max_by(.waste_bytes).name')" sdsnewlen

kill -KILL "$(redis info server | sed -n 's/^process_id:\([0-9]*\).*/\1/p')"
land
like "and the summary says so after SIGKILL" "$err" "pins .*sdsnewlen"
tap_done

#!/bin/bash
# SPDX-License-Identifier: MIT
# Hosts reach a real Prometheus through node_exporter's textfile collector.
# shellcheck disable=SC2016 # PromQL has backquotes of its own

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
node_exporter=prometheus-node-exporter
command -v node_exporter >/dev/null && node_exporter=node_exporter
have prometheus "$node_exporter" curl jq || tap_done

# serve LOG COMMAND...: on a loopback port that the kernel picks, left in $address.
serve() {
	local pattern='Listening on.* address=\K127\.0\.0\.1:[1-9][0-9]*(?=\s|$)'
	: >"$1"
	"${@:2}" --web.listen-address=127.0.0.1:0 >>"$1" 2>&1 &
	reap $!
	await grep -Pq "$pattern" "$1"
	address=$(grep -Po -m 1 "$pattern" "$1") && return
	diag "$(<"$1")"
	echo "Bail out! $2 did not start"
	exit 1
}

query() {
	curl -qsS --noproxy '*' --max-time 30 "http://$address/api/v1/query" \
		--data-urlencode "query=$1" | jq -r '.data.result[].value[1]'
}

answers() { [[ $(query "$1" 2>/dev/null) == "$2" ]]; }

# comes_to NAME QUERY VALUE
comes_to() { ok "$1" await answers "$2" "$3" || diag "got $(query "$2")"; }

# The scene leaves 255 blocks live and 900 mapped, times its scale.
scene plain name=web 3
scene plain name=web 1000
second=$pid
mkdir textfiles
"$heaptally" export --all --every 100ms -o textfiles/heaptally.prom &
reap $!

serve node.log "$node_exporter" --collector.disable-defaults \
	--collector.textfile --collector.textfile.directory="$tmp/textfiles"
cat >prometheus.yml <<END
global: {scrape_interval: 500ms, evaluation_interval: 500ms}
rule_files: ['$top_srcdir/contrib/prometheus/alerts.yml']
scrape_configs:
  - job_name: node
    static_configs: [{targets: ['$address']}]
END
serve prometheus.log prometheus --config.file=prometheus.yml \
	--storage.tsdb.path="$tmp/data"

live='sum(heaptally_live_bytes{space="heap"})'
comes_to "a sum over two hosts is the truth" "$live" $((255 * 1003 * 4096))
comes_to "so is what they mapped" 'sum(heaptally_mapped_bytes)' \
	$((900 * 1003 * 4096))
comes_to "and their time in collections" \
	'sum(heaptally_gc_pause_seconds_total)' 0.5
comes_to "an example alert sees their bug" \
	'count(ALERTS{alertname="HeaptallyNegativeLive"})' 2

slay "$second"
comes_to "a host that is gone leaves the sum" "$live" $((255 * 3 * 4096))

scene names "name=$hostile_name"
comes_to "a new one with hostile names arrives whole" \
	'sum(heaptally_live_bytes{process!="web"})' 78
comes_to "a quote, a backslash and a newline match as themselves" \
	'sum(heaptally_live_bytes{purpose=~`a["\\\n]b`})' 6
comes_to "node_exporter never found a bad file" \
	'max_over_time(node_textfile_scrape_error[1h])' 0
tap_done

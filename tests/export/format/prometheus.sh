#!/bin/bash
# SPDX-License-Identifier: MIT
# The exposition format and the example alerts, as promtool reads them.

# shellcheck source=tests/export/format/scenes.bash
. "${top_srcdir:?}/tests/export/format/scenes.bash"
have promtool || tap_done

# promtool passes a series that repeats, and a family that is split.
repeats() {
	awk '/^# TYPE / { family = $3; if (families[family]++) print }
		/^#/ { next }
		index($0, family "{") != 1 { print }
		{ sub(/ [^ ]*$/, ""); if (series[$0]++) print }' "$1"
}

lint() { promtool check metrics <"$1"; }

# sound NAME FILE
sound() {
	ok "$1: promtool has no complaint" lint "$2"
	none "$1: no series or family repeats" "$(repeats "$2")"
	ok "$1: plain text" plain_text "$2"
}

# values REGEX FILE: those series, without their host's labels.
values() {
	grep -E "^heaptally_($1)\{" "$2" |
		sed -E 's/^heaptally_//; s/process=.*,run="[0-9a-f]{8}",?//'
}

# killed SCENE: leaves SCENE.prom, of a host that is no longer among --all.
killed() {
	scene "$1" "name=$1" && slay "$pid"
	run export "$pid" -o "$1.prom"
	sound "$1" "$1.prom"
}

killed kinds
same "each has its totals" "$(values 'gc_kind_(pause_sec|recl)[a-z_]*' kinds.prom)" <<'END'
gc_kind_reclaimed_bytes_total{kind="step"} 327680
gc_kind_reclaimed_bytes_total{kind="full"} 40960
gc_kind_reclaimed_bytes_total{kind="a \"<b>\"\n"} 0
gc_kind_pause_seconds_total{kind="step"} 0.250000000
gc_kind_pause_seconds_total{kind="full"} 0.050000000
gc_kind_pause_seconds_total{kind="a \"<b>\"\n"} 0.006000000
END
none "a heap with no limit has no total" "$(values 'gc_(total|free)_bytes' kinds.prom)"

killed nested
same "each names its outer purpose" "$(values space_inside nested.prom)" <<'END'
space_inside{space="the arena",outer_space="malloc",outer_purpose="arenas"} 1
space_inside{space="pool",outer_space="the arena",outer_purpose="slabs"} 1
END

scene plain name=first,gc-page-size=16K
first=$pid
run export "$first" -o plain.prom
sound "one host" plain.prom
{ cat plain.prom && tail -n 1 plain.prom; } >twice.prom
like "the check for repeats finds one" "$(repeats twice.prom)" ^heaptally_
like "the host's labels" "$(<plain.prom)" \
	"^heaptally_up\{process=\"first\",pid=\"$first\",run=\"[0-9a-f]{8}\"\} 1$"
same "rows are in bytes" "$(values '[a-z_]*' plain.prom |
	grep -E '"young"|"b"} -|"heap"}|"local"|gauge=')" <<'END'
live_bytes{space="heap",purpose="young"} 204800
live_bytes{space="bug",purpose="b"} -4
live_peak_bytes{space="heap",purpose="young"} 2048000
allocated_bytes_total{space="heap",purpose="young"} 2048000
freed_bytes_total{space="heap",purpose="young"} 1843200
allocations_total{space="heap",purpose="young"} 2
frees_total{space="heap",purpose="young"} 1
mapped_bytes{space="heap"} 3686400
mapped_peak_bytes{space="heap"} 4096000
unaccounted_bytes{space="heap"} 2641920
map_bytes_total{space="heap"} 4096000
unmap_bytes_total{space="heap"} 409600
maps_total{space="heap"} 2
unmaps_total{space="heap"} 1
unit_bytes{space="heap"} 4096
source_mapped_bytes{space="heap",source="local"} 819200
source_mapped_peak_bytes{space="heap",source="local"} 1228800
source_map_bytes_total{space="heap",source="local"} 1228800
source_unmap_bytes_total{space="heap",source="local"} 409600
source_maps_total{space="heap",source="local"} 1
source_unmaps_total{space="heap",source="local"} 1
value{gauge="threads"} -2
value_peak{gauge="threads"} 7
END
same "GC figures are in bytes and seconds, and losses start at 0" \
	"$(values 'gc_(reserved|alloc_rate|pause).*|log_.*' plain.prom)" <<END
log_errors_total{} 0
gc_reserved_bytes{} $((35 * 16384))
gc_alloc_rate_bytes_per_second{} $((88 * 16384))
gc_pause_seconds_total{} 0.250000000
gc_pause_max_seconds{} 0.250000000
END

scene names "name=$hostile_name"
run export "$pid" -o names.prom
sound "hostile names" names.prom
is "hostile names: one line a row" "$(values live_bytes names.prom | wc -l)" 12

scene huge name=huge
scene twice name=twice,sample-bytes=1M
# As in two containers with one folder. The reader can't check the id of a host
# in another pid namespace, whose number is at byte 88 of section 5.
for twin in "$HEAPTALLY_DIR"/twin-{a,b}.htr; do
	scene plain "name=twin,record=$twin"
	set_pid "$twin" 1
	poke "$twin" $(($(od -An -tu8 -j $((24 + 5 * 16)) -N 8 "$twin") + 88)) 1
done
run export --all -o all.prom
sound "--all" all.prom
is "--all: each host is there" "$(grep -c '^heaptally_up.* 1$' all.prom)" 7
is "--all: two of them have one name and pid" \
	"$(grep -c '^heaptally_up{process="twin",pid="1",' all.prom)" 2

slay "$first"
run export "$first" -o dead.prom
is "a killed host" "$(values 'up|died' dead.prom | xargs)" "up{} 0 died{} 1"

"$top_builddir/tests/export/format/figures" --prometheus >figures.prom
ok "a lone snapshot with every figure: promtool has no complaint" \
	lint figures.prom
awk '$2 == "TYPE" { print $3 }' plain.prom figures.prom | sort -u >families
undocumented=$(while read -r name; do
	grep -qF "\`${name#heaptally_}\`" "$top_srcdir/docs/formats.md" ||
		echo "$name"
done <families)
none "the manual has every metric" "$undocumented"

rules=$top_srcdir/contrib/prometheus
ok "the example alerts are valid" promtool check rules "$rules/alerts.yml"
ok "they pass their unit tests" promtool test rules "$rules/alerts-test.yml"
none "they use only metrics that exist" \
	"$(grep -ohE 'heaptally_[a-z_]+' "$rules/alerts.yml" | sort -u |
		comm -23 - families)"
scene limits name=limits
run export "$pid" -o limits.prom
sound "limits" limits.prom
is "crossings are counted" "$(values 'limit_[a-z_]*' limits.prom | xargs)" \
	"limit_active{} 2 limit_crossings_total{} 2"
tap_done

# SPDX-License-Identifier: MIT
# Example alerts, which docs/formats.md describes. Tune the thresholds, and
# then run: promtool test rules alerts-test.yml
groups:
  - name: heaptally
    rules:
      # The floor, and not the level: a collected heap rises and falls.
      - alert: HeaptallyPurposeGrowing
        expr: |
          min_over_time(heaptally_live_bytes[1h])
            > 1.25 * min_over_time(heaptally_live_bytes[1h] offset 1h) + 64 * 2^20
          and ignoring (space, purpose) heaptally_uptime_seconds > 3 * 3600
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} has held at least {{ $value | humanize1024 }}B for
            {{ $labels.purpose }} all hour, far more than the hour before.

      - alert: HeaptallyHeapNearlyFull
        expr: heaptally_gc_reserved_bytes / (heaptally_gc_total_bytes > 0) > 0.9
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            The heap of {{ $labels.process }} stays
            {{ $value | humanizePercentage }} full.

      - alert: HeaptallyCollectingTooMuch
        expr: rate(heaptally_gc_pause_seconds_total[5m]) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.process }} spends {{ $value | humanizePercentage }} of its
            time in collections.

      - alert: HeaptallyMostlyUnaccounted
        expr: |
          heaptally_unaccounted_bytes / heaptally_mapped_bytes > 0.5
          and heaptally_unaccounted_bytes > 256 * 2^20
        for: 30m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of what {{ $labels.process }} has mapped
            for {{ $labels.space }} is live for no purpose.

      # A race only lowers a value, and not for minutes on end.
      - alert: HeaptallyNegativeLive
        expr: heaptally_live_bytes < 0
        for: 5m
        labels:
          severity: info
        annotations:
          summary: >-
            {{ $labels.process }} freed more than it allocated for
            {{ $labels.purpose }}.

      - alert: HeaptallyLosingData
        expr: |
          increase(heaptally_snapshots_dropped_total[15m]) > 0
          or increase(heaptally_log_errors_total[15m]) > 0
          or increase(heaptally_gc_events_lost_total[15m]) > 0
          or increase(heaptally_sampling_overflows_total[15m]) > 0
          or increase(heaptally_sampling_untracked_bytes_total[15m]) > 0
          or increase(heaptally_sampling_callbacks_lost_total[15m]) > 0
          or increase(heaptally_strings_lost_total[15m]) > 0
          or increase(heaptally_labels_lost_total[15m]) > 0
          or increase(heaptally_census_pages_lost_total[15m]) > 0
          or increase(heaptally_census_errors_total[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: >-
            The record of {{ $labels.process }} has gaps; see heaptally cat
            {{ $labels.pid }}.

      # Only an export of one target reports a death: --all drops the host.
      - alert: HeaptallyHostDied
        expr: heaptally_died == 1
        labels:
          severity: critical
        annotations:
          summary: >-
            {{ $labels.process }} was killed or crashed; see heaptally cat
            {{ $labels.pid }}.

      # node_exporter serves a file for ever, however old.
      - alert: HeaptallyExportStale
        expr: time() - node_textfile_mtime_seconds{file=~".*heaptally.*"} > 300
        labels:
          severity: warning
        annotations:
          summary: Nothing is rewriting {{ $labels.file }}.

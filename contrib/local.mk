# Scripts and rules for other tools.

bpftracedir = $(pkgdatadir)/bpftrace
dist_bpftrace_DATA = \
	contrib/bpftrace/gc-log.bt \
	contrib/bpftrace/gc-pauses.bt \
	contrib/bpftrace/outline-allocs.bt \
	contrib/bpftrace/reserved-pages.bt \
	contrib/bpftrace/samples.bt

EXTRA_DIST += contrib/prometheus/alerts.yml contrib/prometheus/alerts-test.yml

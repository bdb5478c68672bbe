# `make bench`. bench.h says how to add a benchmark.

# Run by `make bench`, in this order; the programs come first.
bench_programs =
bench_scripts =
# Built for the scripts' use, and not run.
bench_helpers = stress/bench/report

bench_ldadd = stress/bench/libbench.a $(library_ldadd)
# Where a loop of a few cycles happens to start must not decide a ratio.
bench_cflags = $(AM_CFLAGS) -falign-functions=64 -falign-loops=64

check_LIBRARIES += stress/bench/libbench.a
stress_bench_libbench_a_SOURCES = stress/bench/bench.h \
	stress/bench/figure.c stress/bench/instance.c stress/bench/timing.c
stress_bench_report_LDADD = stress/bench/libbench.a

include stress/bench/core/local.mk
include stress/bench/run/local.mk
include stress/bench/unwind/local.mk
include stress/bench/overhead/local.mk
include stress/bench/collector/local.mk
include stress/bench/recorder/local.mk
include stress/bench/profiles/local.mk
include stress/bench/pages/local.mk
include stress/bench/boehm/local.mk
include stress/bench/lua/local.mk
include stress/bench/python/local.mk
include stress/bench/jvm/local.mk
include stress/bench/html/local.mk

check_PROGRAMS += $(bench_programs) $(bench_helpers)
EXTRA_DIST += stress/bench/bench.sh stress/bench/run.sh $(bench_scripts)

.PHONY: bench
bench: all $(bench_programs) $(bench_helpers)
	@top_srcdir='$(abs_top_srcdir)' top_builddir='$(abs_top_builddir)' \
		CC='$(CC)' CFLAGS='$(CFLAGS)' BENCH='$(BENCH)' \
		bash $(srcdir)/stress/bench/run.sh \
		$(bench_programs) $(bench_scripts)

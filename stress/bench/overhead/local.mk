overhead_ldadd = stress/bench/unwind/liblean.a $(bench_ldadd)

bench_programs += stress/bench/overhead/pause
stress_bench_overhead_pause_LDADD = $(overhead_ldadd)

bench_helpers += stress/bench/overhead/start stress/bench/overhead/work
bench_helpers += stress/bench/overhead/mapper
stress_bench_overhead_mapper_LDADD =
stress_bench_overhead_start_LDADD = $(bench_ldadd)
stress_bench_overhead_work_LDADD = stress/bench/unwind/liblean.a
if BUILD_TOOLS
bench_scripts += stress/bench/overhead/start-up.sh \
	stress/bench/overhead/depth.sh stress/bench/overhead/mappings.sh
endif
EXTRA_DIST += stress/bench/overhead/clock.h

bench_helpers += stress/bench/run/pairs stress/bench/run/churn stress/bench/run/forks
bench_helpers += stress/bench/run/pinned
stress_bench_run_pinned_LDADD = $(library_ldadd)
stress_bench_run_forks_LDADD =
stress_bench_run_pairs_LDADD =
stress_bench_run_churn_LDADD = -lpthread
if BUILD_TOOLS
bench_scripts += stress/bench/run/sampled.sh \
	stress/bench/run/children.sh \
	stress/bench/run/pins.sh \
	stress/bench/run/threads.sh \
	stress/bench/run/lua.sh \
	stress/bench/run/sqlite.sh
endif
EXTRA_DIST += stress/bench/run/program.bash stress/bench/run/trees.lua

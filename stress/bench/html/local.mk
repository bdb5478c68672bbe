if BUILD_TOOLS
if PAGE_CENSUS
bench_scripts += stress/bench/html/open.sh
bench_helpers += tests/tools/report/host
endif
endif
EXTRA_DIST += stress/bench/html/open.mjs

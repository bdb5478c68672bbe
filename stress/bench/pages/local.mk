if BUILD_TOOLS
bench_scripts += stress/bench/pages/read.sh
bench_helpers += tests/tools/pages/generate
endif

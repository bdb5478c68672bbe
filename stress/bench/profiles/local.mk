if BUILD_TOOLS
bench_scripts += stress/bench/profiles/exports.sh
bench_helpers += tests/tools/profile/host tests/tools/profile/lookup
endif

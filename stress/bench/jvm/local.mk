# The cost of the host for the JVM.

if BUILD_TOOLS
bench_scripts += stress/bench/jvm/allocate.sh stress/bench/jvm/classes.sh
endif
EXTRA_DIST += \
	stress/bench/jvm/.clang-format \
	stress/bench/jvm/Allocate.java \
	stress/bench/jvm/Classes.java \
	stress/bench/jvm/jvm.bash

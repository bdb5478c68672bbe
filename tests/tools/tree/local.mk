# Several processes as one.

if BUILD_TOOLS
check_PROGRAMS += tests/tools/tree/family
endif

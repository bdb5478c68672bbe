# Symbols, holders and the profile formats, against a host with known answers.

script_tests += \
	tests/tools/profile/allocators.sh \
	tests/tools/profile/collected.sh \
	tests/tools/profile/diff.sh \
	tests/tools/profile/folded.sh \
	tests/tools/profile/forms.sh \
	tests/tools/profile/holders.sh \
	tests/tools/profile/identity.sh \
	tests/tools/profile/keys.sh \
	tests/tools/profile/loaded.sh \
	tests/tools/profile/nested.sh \
	tests/tools/profile/pprof.sh \
	tests/tools/profile/symbols.sh
check_PROGRAMS += \
	tests/tools/profile/collected \
	tests/tools/profile/host \
	tests/tools/profile/lookup \
	tests/tools/profile/nested
EXTRA_DIST += \
	tests/tools/profile/lambdas.cc \
	tests/tools/profile/loader.c \
	tests/tools/profile/move-headers.py \
	tests/tools/profile/owners.cc \
	tests/tools/profile/owners.rs \
	tests/tools/profile/plugin-cxx.cc \
	tests/tools/profile/plugin.c \
	tests/tools/profile/pools.c \
	tests/tools/profile/pprof.bash \
	tests/tools/profile/profiles.bash
CLEANFILES += tests/tools/profile/pprof

tests_tools_profile_collected_LDADD = $(LDADD) -lm
tests_tools_profile_host_CFLAGS = $(AM_CFLAGS) -g
tests_tools_profile_host_LDFLAGS = -Wl,--build-id
tests_tools_profile_lookup_LDADD = $(tool_ldadd)

# Set-up, options, fork and shared objects.

library_tests += \
	tests/sampler/instance/fork \
	tests/sampler/instance/inherit \
	tests/sampler/instance/off \
	tests/sampler/instance/options \
	tests/sampler/instance/small-stack \
	tests/sampler/instance/unload
check_PROGRAMS += tests/sampler/instance/plugin.so

# What unload loads.
tests_sampler_instance_plugin_so_SOURCES = \
	tests/sampler/instance/plugin.c tests/sampler/instance/plugin.h
tests_sampler_instance_plugin_so_CFLAGS = $(AM_CFLAGS) -fPIC
tests_sampler_instance_plugin_so_LDFLAGS = -shared
tests_sampler_instance_plugin_so_LDADD = $(library_ldadd)
EXTRA_tests_sampler_instance_unload_DEPENDENCIES = \
	tests/sampler/instance/plugin.so

tests_sampler_instance_off_SOURCES = \
	tests/sampler/instance/every-call.c \
	tests/sampler/instance/off.c

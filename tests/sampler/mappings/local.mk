# The table of mappings, and readings of RSS.

library_tests += tests/sampler/mappings/model tests/sampler/mappings/moving

tests_sampler_mappings_moving_LDADD = tests/export/record/librecorder.a $(LDADD)
tests_sampler_mappings_moving_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=htally_look

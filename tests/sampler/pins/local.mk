# Address sampling.

library_tests += \
	tests/sampler/pins/census \
	tests/sampler/pins/heat \
	tests/sampler/pins/lives \
	tests/sampler/pins/races \
	tests/sampler/pins/windows

check_LIBRARIES += tests/sampler/pins/libmodel.a
tests_sampler_pins_libmodel_a_SOURCES = \
	tests/sampler/pins/model.c tests/sampler/pins/model.h
pins_model = tests/sampler/pins/libmodel.a tests/export/record/librecorder.a

tests_sampler_pins_census_LDADD = $(pins_model) $(LDADD)
tests_sampler_pins_heat_LDADD = $(pins_model) $(LDADD)
tests_sampler_pins_lives_LDADD = $(pins_model) $(LDADD)
tests_sampler_pins_races_CPPFLAGS = $(delay_cppflags)
tests_sampler_pins_races_LDADD = $(pins_model) $(delay_ldadd)

# heaptally run --host=boehm.

script_tests += \
	tests/hosts/boehm/census.sh \
	tests/hosts/boehm/counts.sh \
	tests/hosts/boehm/guile.sh \
	tests/hosts/boehm/newer.sh \
	tests/hosts/boehm/samples.sh
EXTRA_DIST += tests/hosts/boehm/boehm.bash

if HAVE_LIBGC
check_PROGRAMS += tests/hosts/boehm/subject
tests_hosts_boehm_subject_CFLAGS = $(AM_CFLAGS) $(LIBGC_CFLAGS)
tests_hosts_boehm_subject_LDADD = $(LIBGC_LIBS)
endif

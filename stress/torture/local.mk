# Torture. See docs/testing.md.

check_LIBRARIES += stress/torture/libtorture.a
stress_torture_libtorture_a_SOURCES = \
	stress/torture/collector.c \
	stress/torture/counting.c \
	stress/torture/delays.c \
	stress/torture/forks.c \
	stress/torture/heap.c \
	stress/torture/host.c \
	stress/torture/inspect.c \
	stress/torture/limits.c \
	stress/torture/main.c \
	stress/torture/mappings.c \
	stress/torture/oracle.c \
	stress/torture/pins.c \
	stress/torture/profile.c \
	stress/torture/round.c \
	stress/torture/sampling.c \
	stress/torture/torture.h
torture_ldadd = stress/torture/libtorture.a $(delay_ldadd)

check_PROGRAMS += stress/torture/torture
stress_torture_torture_SOURCES =
stress_torture_torture_LDADD = $(torture_ldadd)

# A fault is planted in a copy of one source file, which is linked ahead of the
# archive. So the library's own sources have no trace of it.
torture_faults = \
	stress/torture/planted-mixed-adds \
	stress/torture/planted-no-grace-period \
	stress/torture/planted-no-second-look \
	stress/torture/planted-no-sequence-check \
	stress/torture/planted-swapped-sum
check_PROGRAMS += $(torture_faults)

nodist_stress_torture_planted_mixed_adds_SOURCES = \
	stress/torture/planted-mixed-adds.c
stress_torture_planted_mixed_adds_LDADD = $(torture_ldadd)
nodist_stress_torture_planted_no_grace_period_SOURCES = \
	stress/torture/planted-no-grace-period.c
stress_torture_planted_no_grace_period_LDADD = $(torture_ldadd)
nodist_stress_torture_planted_no_second_look_SOURCES = \
	stress/torture/planted-no-second-look.c
stress_torture_planted_no_second_look_LDADD = $(torture_ldadd)
nodist_stress_torture_planted_no_sequence_check_SOURCES = \
	stress/torture/planted-no-sequence-check.c
stress_torture_planted_no_sequence_check_LDADD = $(torture_ldadd)
nodist_stress_torture_planted_swapped_sum_SOURCES = \
	stress/torture/planted-swapped-sum.c
stress_torture_planted_swapped_sum_LDADD = $(torture_ldadd)

# A script's first line names the file that it changes.
$(torture_faults:%=%.c): stress/torture/planted-%.c: \
		stress/torture/faults/%.sed $(library_sources)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && \
	source=$(srcdir)/$$(sed -n '1s/^# \([^:]*\):.*/\1/p' $<) && \
	if sed -f $< "$$source" | cmp -s - "$$source"; then \
		echo "$<: no longer matches $$source" >&2; exit 1; \
	fi && \
	{ echo '#define HTALLY_DELAY_HOOKS'; sed -f $< "$$source"; } >$@

TORTURE_SECONDS = 600
TORTURE_SEED = $$(date +%s)
.PHONY: torture
torture: stress/torture/torture
	$< --seconds=$(TORTURE_SECONDS) --seed=$(TORTURE_SEED)

TESTS += stress/torture/torture stress/torture/planted.sh
CLEANFILES += $(torture_faults:%=%.c)
EXTRA_DIST += stress/torture/faults stress/torture/planted.sh \
	stress/torture/sanitize

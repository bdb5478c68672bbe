# libFuzzer targets. They and the library are built by clang with ASan and
# UBSan, whatever CC is.
#
#   make fuzz [FUZZ='NAME...'] [FUZZ_SECONDS=60]
#
# To add one, write stress/fuzz/NAME.c (see fuzz.h), and add its line below.
# It may have first inputs, plain or gzipped, in stress/fuzz/seeds/NAME/, and
#
#   fuzz_NAME_sources = more files to build in, such as tools/util/human.c
#   fuzz_NAME_libs = what those need
#   fuzz_NAME_seeds = more first inputs, named from the top of the source
#
# `make check` gives each target a short run with a fixed seed.

fuzz_targets =
fuzz_targets += eh-frame
fuzz_targets += census
fuzz_targets += options
fuzz_targets += rows
fuzz_rows_sources = tools/target/rows.c tools/util/cli.c tools/util/human.c \
	tools/util/map.c
fuzz_targets += recording
if BUILD_TOOLS
TESTS += stress/fuzz/seeds.sh
fuzz_targets += pages
fuzz_targets += shrink
fuzz_shrink_sources = tools/run/shrink.c
fuzz_shrink_seeds = $(fuzz_findings_seeds)
fuzz_targets += findings
fuzz_findings_sources = $(filter tools/account/% tools/explain/% \
	tools/export/% tools/jit/% tools/pack/% \
	tools/pages/% tools/profile/% tools/target/% tools/tree/% \
	tools/util/%,$(tools_libcommand_a_SOURCES))
fuzz_findings_libs = $(PROFILE_LIBS) -liberty -lm
fuzz_findings_seeds = stress/fuzz/seeds/recording/moments-packed.gz \
	stress/fuzz/seeds/recording/labels.gz \
	stress/fuzz/seeds/recording/pins.gz \
	stress/fuzz/seeds/recording/survivors.gz \
	stress/fuzz/seeds/recording/version-1-packed.gz
fuzz_targets += pack
fuzz_pack_sources = $(fuzz_findings_sources)
fuzz_pack_libs = $(fuzz_findings_libs)
fuzz_pack_seeds = tests/tools/pack/version-1.htp
endif

FUZZ_CC = clang
FUZZ_SECONDS = 60
fuzz_out = stress/fuzz/out
fuzz_cflags = -std=gnu11 -pthread -g -O1 -fno-omit-frame-pointer \
	-fsanitize=address,undefined -fno-sanitize-recover=all
fuzz_objects = $(patsubst %.c,$(fuzz_out)/%.o,$(filter %.c,$(1)))
fuzz_seeds = $(wildcard $(srcdir)/stress/fuzz/seeds/$(1)/*) \
	$(addprefix $(srcdir)/,$(fuzz_$(1)_seeds))

$(fuzz_out)/%.o: %.c
	$(AM_V_CC)$(MKDIR_P) $(@D) && $(FUZZ_CC) -I. $(AM_CPPFLAGS) \
		$(CPPFLAGS) $(lint_cppflags) $(fuzz_cflags) \
		-fsanitize=fuzzer-no-link -MMD -MP -c -o $@ $<

$(fuzz_out)/libheaptally.a: $(call fuzz_objects,$(library_sources))
	$(AM_V_AR)rm -f $@ && $(AR) crs $@ $^

# No PIE: older sanitizer runtimes crash at random under wide address
# randomization.
.SECONDEXPANSION:
$(fuzz_targets:%=$(fuzz_out)/%.fuzz): $(fuzz_out)/%.fuzz: $$(call \
		fuzz_objects,stress/fuzz/$$*.c $$(fuzz_$$*_sources)) \
		$(fuzz_out)/libheaptally.a
	$(AM_V_CCLD)$(FUZZ_CC) $(fuzz_cflags) -fsanitize=fuzzer -no-pie \
		-o $@ $^ $(fuzz_$*_libs) $(filter-out %.a,$(library_ldadd))

-include $(wildcard $(fuzz_out)/*/*.d $(fuzz_out)/*/*/*.d)

# One target's run, with FUZZ_FLAGS for libFuzzer. The corpus in FUZZ_DIR grows
# from run to run, and an input that fails is saved beside it.
FUZZ_DIR = $(fuzz_out)/found
FUZZ_FLAGS = -max_total_time=$(FUZZ_SECONDS)
$(fuzz_targets:%=fuzz-%): fuzz-%: $(fuzz_out)/%.fuzz
	@$(MKDIR_P) '$(FUZZ_DIR)/$*'
	@for seed in $(call fuzz_seeds,$*); do \
		gzip -dcf "$$seed" >'$(FUZZ_DIR)/$*'/"$${seed##*/}" || exit; \
	done
	$< -timeout=30 -malloc_limit_mb=256 -artifact_prefix='$(FUZZ_DIR)/$*-' \
		$(FUZZ_FLAGS) '$(FUZZ_DIR)/$*'

.PHONY: fuzz fuzz-list clean-fuzz $(fuzz_targets:%=fuzz-%)
fuzz: $(addprefix fuzz-,$(or $(FUZZ),$(fuzz_targets)))

fuzz-list:
	@printf 'fuzz-target %s\n' $(fuzz_targets)

clean-local: clean-fuzz
clean-fuzz:
	rm -rf $(fuzz_out)

TESTS += stress/fuzz/short.sh
EXTRA_DIST += $(fuzz_targets:%=stress/fuzz/%.c) stress/fuzz/fuzz.h \
	stress/fuzz/seeds stress/fuzz/seeds.sh stress/fuzz/short.sh

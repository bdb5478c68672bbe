EXTRA_DIST += \
	.ci/run \
	.clang-format \
	.clang-tidy \
	bootstrap \
	scripts/apt-fetch \
	scripts/apt-install \
	scripts/check-layers \
	scripts/check-orderings \
	scripts/check-release \
	scripts/install-packages \
	scripts/lint \
	scripts/packages.txt \
	scripts/portability \
	scripts/test-results

# Compiles everything, tests and benchmarks too, and runs nothing.
.PHONY: programs
programs: all
	@$(MAKE) $(AM_MAKEFLAGS) $(check_PROGRAMS) $(EXTRA_PROGRAMS)

# What scripts/lint compiles with, one word a line.
.PHONY: lint-flags
lint-flags: config.h $(BUILT_SOURCES)
	@printf 'lint-flag %s\n' -std=gnu11 $(DEFS) -I. $(AM_CPPFLAGS) \
		$(lint_cppflags) $(CPPFLAGS)

clean-local: clean-lint-cache
.PHONY: clean-lint-cache
clean-lint-cache:
	rm -rf lint-cache

# The manual.

EXTRA_DIST += \
	CONTRIBUTING.md \
	docs/account.md \
	docs/architecture.md \
	docs/building.md \
	docs/census.md \
	docs/command.md \
	docs/concurrency.md \
	docs/embedding.md \
	docs/explain.md \
	docs/formats.md \
	docs/fragmentation.md \
	docs/glossary.md \
	docs/hosts.md \
	docs/images/report.png \
	docs/java.md \
	docs/leak.md \
	docs/limits.md \
	docs/names.md \
	docs/oom.md \
	docs/options.md \
	docs/pack-format.md \
	docs/performance.md \
	docs/pins.md \
	docs/processes.md \
	docs/profiles.md \
	docs/python.md \
	docs/recording-format.md \
	docs/recording.md \
	docs/run.md \
	docs/sampling.md \
	docs/testing.md

include docs/man3/local.mk

# The manual.

EXTRA_DIST += \
	docs/architecture.md \
	docs/boehm.md \
	docs/building.md \
	docs/census.md \
	docs/command.md \
	docs/concurrency.md \
	docs/embedding.md \
	docs/formats.md \
	docs/fragmentation.md \
	docs/gc-events.md \
	docs/images/report.png \
	docs/leak.md \
	docs/limits.md \
	docs/lua.md \
	docs/oom.md \
	docs/options.md \
	docs/pages.md \
	docs/performance.md \
	docs/portability.md \
	docs/profiles.md \
	docs/prometheus.md \
	docs/recording-format.md \
	docs/recording.md \
	docs/report.md \
	docs/run.md \
	docs/sampling.md \
	docs/sqlite.md \
	docs/stacks.md \
	docs/testing.md \
	docs/top.md

include docs/man3/local.mk

# The manual's code, commands and links, taken from the Markdown itself.

script_tests += tests/docs/code.sh tests/docs/commands.sh tests/docs/links.sh
EXTRA_DIST += \
	tests/docs/allocator.c.in \
	tests/docs/collector.c.in \
	tests/docs/manual.bash \
	tests/docs/not-run.txt \
	tests/docs/scene.bash \
	tests/docs/shape.awk \
	tests/docs/sqlite.c.in

# The formats, and their real consumers.

library_tests += \
	tests/export/format/figures \
	tests/export/format/recordings \
	tests/export/format/snapshots
EXTRA_DIST += \
	tests/export/format/scenes.bash \
	tests/export/format/trace.awk \
	tests/export/format/trace.proto

if BUILD_TOOLS
check_PROGRAMS += tests/export/format/host
script_tests += \
	tests/export/format/fleet.sh \
	tests/export/format/json.sh \
	tests/export/format/kinds.sh \
	tests/export/format/nested.sh \
	tests/export/format/perfetto.sh \
	tests/export/format/prometheus.sh
endif

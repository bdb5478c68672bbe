# The output formats.

library_sources += \
	export/format/census-json.c \
	export/format/columns.h \
	export/format/escape.c export/format/escape.h \
	export/format/figures.c export/format/figures.def export/format/figures.h \
	export/format/format.c export/format/format.h \
	export/format/format-recording.c \
	export/format/inherited.h \
	export/format/json-writer.c export/format/json-writer.h \
	export/format/json.c export/format/json.h \
	export/format/json-recording.c \
	export/format/losses.c export/format/losses.h \
	export/format/metrics.c \
	export/format/mpl.c \
	export/format/mpl-recording.c \
	export/format/perfetto.c export/format/perfetto.h \
	export/format/perfetto-gc.c \
	export/format/perfetto-limits.c \
	export/format/perfetto-packets.c \
	export/format/print.c \
	export/format/prometheus.c export/format/prometheus.h \
	export/format/prometheus-recording.c \
	export/format/protobuf.c export/format/protobuf.h \
	export/format/text.c

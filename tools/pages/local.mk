# heaptally pages. The fuzzer builds the reader and the analysis on their own.

pages_reader_sources = \
	tools/pages/analysis.c tools/pages/analysis.h \
	tools/pages/listings.c tools/pages/listings.h \
	tools/pages/profile.c tools/pages/source.h \
	tools/pages/recent.h \
	tools/pages/slots.c tools/pages/slots.h \
	tools/pages/spelling.c tools/pages/spelling.h \
	tools/pages/spread.c tools/pages/spread.h \
	tools/pages/stream.c tools/pages/stream.h

tools_libcommand_a_SOURCES += $(pages_reader_sources) \
	tools/pages/census.c tools/pages/census.h \
	tools/pages/command.c \
	tools/pages/estimate.c \
	tools/pages/json.c tools/pages/print.h tools/pages/text.c \
	tools/pages/pin-doubts.c tools/pages/pin-names.c \
	tools/pages/pin-survey.c tools/pages/pin-survey.h \
	tools/pages/pins.c tools/pages/pins.h

fuzz_pages_sources = $(pages_reader_sources) \
	tools/util/cli.c tools/util/human.c tools/util/map.c
fuzz_pages_libs = -lz -lm

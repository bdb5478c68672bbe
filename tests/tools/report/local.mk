# heaptally report, and its page in a real browser.

EXTRA_DIST += \
	tests/tools/report/browser.mjs \
	tests/tools/report/checks.mjs \
	tests/tools/report/controls.mjs \
	tests/tools/report/page.mjs \
	tests/tools/report/picks.mjs \
	tests/tools/report/pins.mjs \
	tests/tools/report/processes.mjs \
	tests/tools/report/readme.mjs \
	tests/tools/report/scenes.bash

if PAGE_CENSUS
check_PROGRAMS += tests/tools/report/host tests/tools/report/spikes
tests_tools_report_spikes_CFLAGS = $(AM_CFLAGS) -fno-builtin
tests_tools_report_spikes_LDADD =
script_tests += \
	tests/tools/report/command.sh \
	tests/tools/report/controls.sh \
	tests/tools/report/page.sh \
	tests/tools/report/picks.sh \
	tests/tools/report/pins.sh \
	tests/tools/report/processes.sh \
	tests/tools/report/readme.sh
endif

script_tests += tests/tools/report/account.sh tests/tools/report/collected.sh
EXTRA_DIST += tests/tools/report/account.mjs tests/tools/report/collected.mjs

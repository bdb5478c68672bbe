# heaptally report, and its page in a real browser.

EXTRA_DIST += \
	tests/tools/report/browser.mjs \
	tests/tools/report/page.mjs \
	tests/tools/report/scenes.bash

if PAGE_CENSUS
check_PROGRAMS += tests/tools/report/host
script_tests += tests/tools/report/command.sh tests/tools/report/page.sh
endif

# heaptally report, and its page in a real browser.

EXTRA_DIST += \
	tests/tools/report/browser.mjs \
	tests/tools/report/checks.mjs \
	tests/tools/report/controls.mjs \
	tests/tools/report/page.mjs \
	tests/tools/report/readme.mjs \
	tests/tools/report/scenes.bash

if PAGE_CENSUS
check_PROGRAMS += tests/tools/report/host
script_tests += \
	tests/tools/report/command.sh \
	tests/tools/report/controls.sh \
	tests/tools/report/page.sh \
	tests/tools/report/readme.sh
endif

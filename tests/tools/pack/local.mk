# Packs, against the recordings that went in and a second reader of the format.

script_tests += \
	tests/tools/pack/damage.sh \
	tests/tools/pack/live.sh \
	tests/tools/pack/pipe.sh \
	tests/tools/pack/same.sh \
	tests/tools/pack/tree.sh \
	tests/tools/pack/version-1.sh
check_PROGRAMS += tests/tools/pack/busy
EXTRA_DIST += \
	tests/tools/pack/forge.py \
	tests/tools/pack/pack.bash \
	tests/tools/pack/version-1.htp

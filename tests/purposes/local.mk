# Names and counters.

library_tests += \
	tests/purposes/counters \
	tests/purposes/names \
	tests/purposes/shards
script_tests += tests/purposes/no-rseq.sh

# The examples, against known answers.

library_tests += tests/examples/collector
script_tests += tests/examples/examples.sh tests/examples/recipes.sh
tests_examples_collector_LDADD = tests/lib/libtap.a $(collector_ldadd)

# Finding hosts.

script_tests += tests/tools/target/targets.sh

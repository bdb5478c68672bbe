# The heaptally command, run against a host that the scripts steer.

script_tests += \
	tests/tools/bad-input.sh \
	tests/tools/completion.sh \
	tests/tools/usage.sh
check_PROGRAMS += tests/tools/puppet
EXTRA_DIST += tests/tools/hosts.bash tests/tools/terminal.bash

include tests/tools/util/local.mk
include tests/tools/target/local.mk
include tests/tools/account/local.mk
include tests/tools/cmd/local.mk
include tests/tools/explain/local.mk
include tests/tools/export/local.mk
include tests/tools/jit/local.mk
include tests/tools/pack/local.mk
include tests/tools/pages/local.mk
include tests/tools/profile/local.mk
include tests/tools/report/local.mk
include tests/tools/run/local.mk
include tests/tools/top/local.mk
include tests/tools/tree/local.mk

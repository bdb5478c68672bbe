# The host for the JVM. JAVA_HOME picks another JDK to test it on.

script_tests += \
	tests/hosts/jvm/agent.sh \
	tests/hosts/jvm/counts.sh \
	tests/hosts/jvm/guest.sh \
	tests/hosts/jvm/samples.sh
EXTRA_DIST += \
	tests/hosts/jvm/.clang-format \
	tests/hosts/jvm/Subject.java \
	tests/hosts/jvm/embed.c \
	tests/hosts/jvm/jvm.bash

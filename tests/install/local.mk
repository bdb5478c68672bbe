# What an installation gives its users, and what stays compatible.

program_tests += tests/install/arguments
script_tests += \
	tests/install/copies.sh \
	tests/install/disable.sh \
	tests/install/install.sh \
	tests/install/man.sh \
	tests/install/promises.sh \
	tests/install/size.sh \
	tests/install/users.sh
EXTRA_DIST += \
	tests/install/api-1.txt \
	tests/install/api.awk \
	tests/install/beside.c \
	tests/install/comdat-main.cc \
	tests/install/comdat-other.cc \
	tests/install/comdat.h \
	tests/install/copies.c \
	tests/install/copy.c \
	tests/install/counting.c \
	tests/install/job.sh \
	tests/install/loader.c \
	tests/install/main.c \
	tests/install/prefix.bash \
	tests/install/user.c \
	tests/install/user.h

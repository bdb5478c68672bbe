# The account of a process's RSS, which run, explain and the report share.

tools_libcommand_a_SOURCES += \
	tools/account/account.c tools/account/account.h \
	tools/account/advice.c \
	tools/account/look.c \
	tools/account/print.c \
	tools/account/statement.c tools/account/statement.h

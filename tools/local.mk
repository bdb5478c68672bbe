# The heaptally command. All but main() is in an archive, for tests and fuzzers.
# A subcommand's own .mk file appends to the sources and to tool_ldadd.

tools_libcommand_a_SOURCES = tools/commands.def
tool_ldadd = tools/libcommand.a $(library_ldadd)

heaptally_SOURCES = tools/main.c
heaptally_LDADD = $(tool_ldadd)

if BUILD_TOOLS
noinst_LIBRARIES += tools/libcommand.a
bin_PROGRAMS += heaptally
dist_man_MANS = tools/heaptally.1
# bash-completion loads the file that has the command's name.
completiondir = $(datadir)/bash-completion/completions
dist_completion_DATA = tools/completion/heaptally
endif

include tools/util/local.mk
include tools/target/local.mk
include tools/account/local.mk
include tools/cmd/local.mk
include tools/explain/local.mk
include tools/export/local.mk
include tools/jit/local.mk
include tools/pack/local.mk
include tools/pages/local.mk
include tools/profile/local.mk
include tools/report/local.mk
include tools/run/local.mk
include tools/top/local.mk
include tools/tree/local.mk

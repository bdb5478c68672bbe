# heaptally report. The page's files are built into the command.

report_page = \
	tools/report/page/account.js \
	tools/report/page/chart.js \
	tools/report/page/charts.css \
	tools/report/page/controls.js \
	tools/report/page/dom.js \
	tools/report/page/findings.js \
	tools/report/page/flame.js \
	tools/report/page/format.js \
	tools/report/page/heaps.js \
	tools/report/page/holders.js \
	tools/report/page/index.html \
	tools/report/page/labels.js \
	tools/report/page/main.js \
	tools/report/page/meanings.js \
	tools/report/page/memory.js \
	tools/report/page/model.js \
	tools/report/page/overhead.js \
	tools/report/page/page.css \
	tools/report/page/pagemap.js \
	tools/report/page/pages.js \
	tools/report/page/pauses.js \
	tools/report/page/picks.js \
	tools/report/page/processes.js \
	tools/report/page/search.js \
	tools/report/page/sheets.js \
	tools/report/page/stacks.js \
	tools/report/page/subject.js \
	tools/report/page/table.js \
	tools/report/page/timeview.js \
	tools/report/page/tree.js

tools_libcommand_a_SOURCES += \
	tools/report/calls.c tools/report/calls.h \
	tools/report/command.c \
	tools/report/host.c \
	tools/report/merged.c \
	tools/report/pages.c \
	tools/report/processes.c \
	tools/report/report.h \
	tools/report/stacks.c \
	tools/report/timeline.c
nodist_tools_libcommand_a_SOURCES = tools/report/embedded.c

tools/report/embedded.c: tools/report/embed.sh $(report_page) $(DYGRAPHS) \
		$(DYGRAPHS_LICENSE) config.status
	$(AM_V_GEN)$(MKDIR_P) $(@D) && bash $(srcdir)/tools/report/embed.sh \
		$(srcdir)/tools/report/page/index.html \
		'$(DYGRAPHS)' '$(DYGRAPHS_LICENSE)' >$@.new && mv $@.new $@

CLEANFILES += tools/report/embedded.c
EXTRA_DIST += $(report_page) tools/report/embed.sh \
	tools/report/page/tsconfig.json tools/report/page/types.d.ts

librmasim_a_SOURCES += src/report/path_document.c src/report/path_document.h src/report/remedies.c \
	src/report/remedies.h src/report/root.c src/report/root.h src/report/sentences.c src/report/sentences.h
librmasim_a_SOURCES += src/report/costs.c src/report/costs.h src/report/document.c src/report/document.h \
	src/report/locks.c src/report/locks.h src/report/page.c src/report/page.h src/report/parts.c src/report/parts.h \
	src/report/progress.c src/report/progress.h src/report/report.c src/report/report.h src/report/ledger.c \
	src/report/ledger.h src/report/summary.c src/report/summary.h src/report/tally.c src/report/tally.h \
	src/report/timeline.c src/report/timeline.h src/report/usage.c src/report/usage.h \
	src/report/assumptions.c src/report/assumptions.h
librmasim_a_SOURCES += src/report/fields.c src/report/fields.h src/report/run_page.c src/report/run_page.h \
	src/report/comparison.c src/report/comparison.h src/report/comparison_views.c src/report/history.c \
	src/report/history.h src/report/longest_waits.c src/report/longest_waits.h src/report/peers.c src/report/peers.h \
	src/report/perfetto.c src/report/perfetto.h src/report/saved.c src/report/saved.h src/report/site_pairs.c \
	src/report/site_pairs.h

librmasim_a_SOURCES += src/report/otf2/export.h
if HAVE_OTF2
librmasim_a_SOURCES += src/report/otf2/archive.c src/report/otf2/events.c src/report/otf2/export.c src/report/otf2/otf2.h
else
librmasim_a_SOURCES += src/report/otf2/export_absent.c
endif

librmasim_a_SOURCES += src/report/unnamed.c src/report/unnamed.h

unit_tests += tests/unit/report
tests_unit_report_LDADD = $(UNIT_LIBS)
system_tests += tests/system/page.sh tests/system/reports.sh tests/system/waits.sh
unit_tests += tests/unit/history
tests_unit_history_LDADD = $(UNIT_LIBS)
system_tests += tests/system/pages.sh tests/system/partial.sh tests/system/perfetto.sh tests/system/saved.sh
EXTRA_DIST += tests/system/chromium.js tests/system/page.js tests/system/pages.js

# The pages' scripts and style are compiled in, each as the bytes of a string.
page_assets = src/report/page.css.inc src/report/page.js.inc src/report/report.js.inc src/report/timeline.js.inc \
	src/report/compare.js.inc src/report/history.js.inc src/report/network.js.inc src/report/plot.js.inc \
	src/report/rank.js.inc src/report/run.js.inc src/report/shape.json.inc src/report/sites.js.inc src/report/table.js.inc

BUILT_SOURCES += $(page_assets)
CLEANFILES += $(page_assets)
EXTRA_DIST += $(page_assets:.inc=)

$(page_assets): Makefile $(page_assets:.inc=)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -to1 $(srcdir)/$(@:.inc=) | sed "s/ \([0-7]*\)/'\\\\\1',/g" >$@ && echo 0 >>$@

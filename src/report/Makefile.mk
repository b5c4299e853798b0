librmasim_a_SOURCES += src/report/page.c src/report/page.h src/report/report.c src/report/report.h

# The pages' scripts and style are compiled in, each as the bytes of a string.
page_assets = src/report/page.css.inc src/report/page.js.inc

BUILT_SOURCES += $(page_assets)
CLEANFILES += $(page_assets)
EXTRA_DIST += $(page_assets:.inc=)

$(page_assets): Makefile $(page_assets:.inc=)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -to1 $(srcdir)/$(@:.inc=) | sed "s/ \([0-7]*\)/'\\\\\1',/g" >$@ && echo 0 >>$@

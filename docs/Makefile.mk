# The man page is made from --help, so the two cannot differ.
nodist_man1_MANS = rmasim.1
CLEANFILES += rmasim.1

rmasim.1: bin/rmasim$(EXEEXT) $(srcdir)/docs/rmasim.1.in $(srcdir)/tools/man-page
	$(AM_V_GEN)$(srcdir)/tools/man-page bin/rmasim $(srcdir)/docs/rmasim.1.in >$@.new && mv $@.new $@

# A tool that the manual uses.
toolsdir = $(pkgdatadir)/tools
tools_SCRIPTS = tools/generate-trace

# The manual keeps its place beside the examples, so that its links hold.
install-data-hook:
	$(MKDIR_P) "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)/examples" "$(DESTDIR)$(docdir)/traces"
	$(INSTALL_DATA) $(srcdir)/README.md "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/traces/* "$(DESTDIR)$(docdir)/traces"
	$(INSTALL_DATA) $(srcdir)/docs/*.md $(srcdir)/docs/*.png $(srcdir)/docs/*.svg "$(DESTDIR)$(docdir)/docs"
	$(INSTALL_DATA) $(srcdir)/examples/*.* "$(DESTDIR)$(docdir)/examples"

uninstall-hook:
	rm -rf "$(DESTDIR)$(docdir)/docs" "$(DESTDIR)$(docdir)/examples" "$(DESTDIR)$(docdir)/traces" \
		"$(DESTDIR)$(docdir)/README.md"

system_tests += tests/system/configure.sh tests/system/links.sh tests/system/manual.sh tests/system/tutorial.sh \
	tests/system/your_cluster.sh

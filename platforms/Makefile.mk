# Platforms and profiles that users name without a path.
shipped_data = share/rmasim/platforms

BUILT_SOURCES += $(shipped_data)
CLEANFILES += $(shipped_data)
EXTRA_DIST += platforms

$(shipped_data):
	$(AM_V_GEN)$(MKDIR_P) share/rmasim && $(LN_S) "$(abs_srcdir)/platforms" $@

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/platforms/profiles/parts"
	$(INSTALL_DATA) $(srcdir)/platforms/*.xml "$(DESTDIR)$(pkgdatadir)/platforms"
	$(INSTALL_DATA) $(srcdir)/platforms/profiles/*.ini "$(DESTDIR)$(pkgdatadir)/platforms/profiles"
	$(INSTALL_DATA) $(srcdir)/platforms/profiles/parts/*.ini "$(DESTDIR)$(pkgdatadir)/platforms/profiles/parts"

uninstall-local:
	rm -rf "$(DESTDIR)$(pkgdatadir)/platforms"

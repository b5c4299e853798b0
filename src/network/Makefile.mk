librmasim_a_SOURCES += src/network/changes.c src/network/changes.h src/network/fabric.h src/network/flow.c \
	src/network/connections.c src/network/links.c src/network/lookup.c src/network/lookup.h src/network/network.c \
	src/network/network.h src/network/packet.c src/network/routing.h src/network/simgrid_open.c src/network/simgrid.h \
	src/network/topology.c src/network/topology.h
librmasim_a_SOURCES += src/network/bisection.c src/network/bisection.h src/network/describe.c src/network/describe.h \
	src/network/drawing.c src/network/packet.h src/network/packet_alone.c

adapterdir = $(pkglibdir)
adapter_PROGRAMS = lib/rmasim/simgrid-adapter.so
lib_rmasim_simgrid_adapter_so_SOURCES = src/network/simgrid.cpp
lib_rmasim_simgrid_adapter_so_CXXFLAGS = $(AM_CXXFLAGS) -fPIC
lib_rmasim_simgrid_adapter_so_LDFLAGS = -shared
lib_rmasim_simgrid_adapter_so_LDADD = $(SIMGRID_LIBS) $(GLIB_LIBS)
lib_rmasim_simgrid_adapter_so_SHORTNAME = adapter

unit_tests += tests/unit/adaptive tests/unit/changes tests/unit/network tests/unit/wiring
EXTRA_DIST += tests/unit/transfers.h
tests_unit_adaptive_LDADD = $(UNIT_LIBS)
tests_unit_changes_LDADD = $(UNIT_LIBS)
tests_unit_wiring_LDADD = $(UNIT_LIBS)
tests_unit_network_LDADD = $(UNIT_LIBS)
librmasim_a_SOURCES += src/network/chain.c src/network/chain.h

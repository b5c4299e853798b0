librmasim_a_SOURCES += src/platform/clusters.c src/platform/dragonfly.c src/platform/fat_tree.c \
	src/platform/generate.c src/platform/generate.h src/platform/groups.c src/platform/hardware.c \
	src/platform/hardware.h src/platform/placement.c src/platform/placement.h src/platform/platform.c \
	src/platform/platform.h src/platform/properties.c src/platform/reader.h src/platform/routes.c \
	src/platform/schema.c src/platform/series.c src/platform/series.h src/platform/torus.c src/platform/traces.c \
	src/platform/rewrite.c src/platform/rewrite.h src/platform/wiring.c src/platform/wiring.h src/platform/zones.c
librmasim_a_SOURCES += src/platform/file_kind.c src/platform/file_kind.h src/platform/hostfile.c \
	src/platform/hostfile.h src/platform/hostlist.c src/platform/hostlist.h src/platform/subnet.c \
	src/platform/subnet.h src/platform/subnet_ftree.c src/platform/subnet_zone.c
include src/platform/import/Makefile.mk

unit_tests += tests/unit/placement tests/unit/platform
tests_unit_placement_LDADD = $(UNIT_LIBS)
tests_unit_platform_LDADD = $(UNIT_LIBS)
system_tests += tests/system/platform.sh

ranklib_PROGRAMS += lib/rmasim/libmpi.so.40

lib_rmasim_libmpi_so_40_SOURCES = $(shim_sources) src/rank/abi/openmpi/abi.h src/rank/abi/openmpi/attributes.c \
	src/rank/abi/openmpi/internals.c src/rank/abi/openmpi/objects.c src/rank/abi/openmpi/objects.h \
	src/rank/abi/openmpi/symbols.def src/rank/abi/openmpi/values.h
nodist_lib_rmasim_libmpi_so_40_SOURCES = src/rank/abi/openmpi/bindings.c
lib_rmasim_libmpi_so_40_CPPFLAGS = $(rank_cppflags) -DABI_HEADER='"rank/abi/openmpi/abi.h"'
lib_rmasim_libmpi_so_40_CFLAGS = $(shim_cflags)
lib_rmasim_libmpi_so_40_LDFLAGS = $(shim_ldflags) -Wl,-soname,libmpi.so.40
lib_rmasim_libmpi_so_40_LDADD = lib/rmasim/libmpi-rmasim.so
lib_rmasim_libmpi_so_40_SHORTNAME = openmpi

src/rank/abi/openmpi/bindings.c: $(shim_inputs) $(srcdir)/src/rank/abi/openmpi/abi.h \
		$(srcdir)/src/rank/abi/openmpi/symbols.def
	$(write_shim)
CLEANFILES += src/rank/abi/openmpi/bindings.c

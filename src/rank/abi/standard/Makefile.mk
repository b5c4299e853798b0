ranklib_PROGRAMS += lib/rmasim/libmpi_abi.so.1

lib_rmasim_libmpi_abi_so_1_SOURCES = $(shim_sources) src/rank/abi/standard/abi.c src/rank/abi/standard/abi.h \
	src/rank/abi/standard/symbols.def src/rank/abi/standard/values.h
nodist_lib_rmasim_libmpi_abi_so_1_SOURCES = src/rank/abi/standard/bindings.c
lib_rmasim_libmpi_abi_so_1_CPPFLAGS = $(rank_cppflags) -DABI_HEADER='"rank/abi/standard/abi.h"'
lib_rmasim_libmpi_abi_so_1_CFLAGS = $(shim_cflags)
lib_rmasim_libmpi_abi_so_1_LDFLAGS = $(shim_ldflags) -Wl,-soname,libmpi_abi.so.1
lib_rmasim_libmpi_abi_so_1_LDADD = lib/rmasim/libmpi-rmasim.so
lib_rmasim_libmpi_abi_so_1_SHORTNAME = standard

src/rank/abi/standard/bindings.c: $(shim_inputs) $(srcdir)/src/rank/abi/standard/abi.h \
		$(srcdir)/src/rank/abi/standard/symbols.def
	$(write_shim)
CLEANFILES += src/rank/abi/standard/bindings.c

ranklib_PROGRAMS += lib/rmasim/libmpich.so.12 lib/rmasim/libmpi.so.12
mpich_shim_cppflags = $(MPICH_CPPFLAGS) -DABI_HEADER='"rank/abi/mpich/abi.h"'

lib_rmasim_libmpich_so_12_SOURCES = $(shim_sources) src/rank/abi/mpich/abi.h src/rank/abi/mpich/internals.c \
	src/rank/abi/mpich/symbols.def
nodist_lib_rmasim_libmpich_so_12_SOURCES = src/rank/abi/mpich/bindings.c
lib_rmasim_libmpich_so_12_CPPFLAGS = $(rank_cppflags) $(mpich_shim_cppflags)
lib_rmasim_libmpich_so_12_CFLAGS = $(shim_cflags)
lib_rmasim_libmpich_so_12_LDFLAGS = $(shim_ldflags) -Wl,-soname,libmpich.so.12
lib_rmasim_libmpich_so_12_LDADD = lib/rmasim/libmpi-rmasim.so
lib_rmasim_libmpich_so_12_SHORTNAME = mpich

src/rank/abi/mpich/bindings.c: $(shim_inputs) $(srcdir)/src/rank/abi/mpich/abi.h $(srcdir)/src/rank/abi/mpich/symbols.def
	$(write_shim)
CLEANFILES += src/rank/abi/mpich/bindings.c

# The name by which other builds of MPICH are known. It is empty, and only needs the library above.
lib_rmasim_libmpi_so_12_SOURCES =
lib_rmasim_libmpi_so_12_LDFLAGS = -shared -Wl,-soname,libmpi.so.12 -Wl,-rpath,'$$ORIGIN' -Wl,--no-as-needed
lib_rmasim_libmpi_so_12_LDADD = lib/rmasim/libmpich.so.12 lib/rmasim/libmpi-rmasim.so

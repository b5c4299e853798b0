# Loaded after the rank's library, and only for ranks that are fibers. See objects.c for initfirst.
ranklib_PROGRAMS += lib/rmasim/libfibers.so
lib_rmasim_libfibers_so_SOURCES = src/rank/fibers/life.c src/rank/fibers/life.h src/rank/fibers/objects.c \
	src/rank/fibers/objects.h src/rank/fibers/options.c src/rank/fibers/self.h src/rank/fibers/start.c \
	src/rank/fibers/statics.c src/rank/fibers/streams.c src/rank/fibers/streams.h
lib_rmasim_libfibers_so_CPPFLAGS = $(rank_cppflags) -U_FORTIFY_SOURCE
lib_rmasim_libfibers_so_CFLAGS = $(rank_cflags)
lib_rmasim_libfibers_so_LDFLAGS = -shared -static-libgcc -Wl,-Bsymbolic-functions -Wl,-z,initfirst
lib_rmasim_libfibers_so_LDADD =
lib_rmasim_libfibers_so_SHORTNAME = fibers

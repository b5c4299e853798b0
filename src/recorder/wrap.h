/* Stands in front of an MPI function. Fortran's bindings call PMPI_X, so both names are taken, and the real function is
 * the next PMPI_X in the loader's order. */
#ifndef RMASIM_RECORDER_WRAP_H
#define RMASIM_RECORDER_WRAP_H

#include "recorder/recorder.h"

#include <dlfcn.h>

/* A body has all of its function's parameters, and needs few. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

#define EXPORT __attribute__((visibility("default")))
#define SPREAD(...) __VA_ARGS__

#define FIND_REAL(symbol) \
    static __typeof__(symbol) *real; \
    if (!real) \
    real = (__typeof__(real))dlsym(RTLD_NEXT, #symbol)

/* A body follows, which has `real` and must call it. `suffix` is _c or nothing. */
#define AROUND(name, suffix, parameters, arguments) \
    static int around_##name##suffix(__typeof__(PMPI_##name##suffix) *real, SPREAD parameters); \
    EXPORT int PMPI_##name##suffix parameters \
    { \
        FIND_REAL(PMPI_##name##suffix); \
        if (!call_enter(CALL_##name, __builtin_return_address(0))) \
            return real arguments; \
        int result = around_##name##suffix(real, SPREAD arguments); \
        call_leave(); \
        return result; \
    } \
    EXPORT int MPI_##name##suffix parameters __attribute__((alias("PMPI_" #name #suffix))); \
    static int around_##name##suffix(__typeof__(PMPI_##name##suffix) *real, SPREAD parameters)

/* Runs the statement once the real function has succeeded. */
#define AFTER(name, suffix, parameters, arguments, statement) \
    AROUND(name, suffix, parameters, arguments) \
    { \
        int result = real arguments; \
        if (result == MPI_SUCCESS) \
            statement; \
        return result; \
    }

/* FAMILY(suffix, type of a count, type of a displacement), with MPI 4's large counts where the library has them. */
#if MPI_VERSION >= 4
#define WITH_LARGE_COUNTS(FAMILY) FAMILY(, int, int) FAMILY(_c, MPI_Count, MPI_Aint)
#define SINCE_MPI_4(...) __VA_ARGS__
#else
#define WITH_LARGE_COUNTS(FAMILY) FAMILY(, int, int)
#define SINCE_MPI_4(...)
#endif

#endif

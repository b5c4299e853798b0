/* Lets a program tell rmasim about its computation, so that a large run needs less of it. It needs no library, and does
 * nothing under a real MPI. Include it as <rmasim/rmasim.h>. */
#ifndef RMASIM_H
#define RMASIM_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Null outside rmasim. The null handle is glibc's RTLD_DEFAULT, which has that name only under _GNU_SOURCE. */
static inline void *rmasim_find_(const char *name)
{
    return dlsym(NULL, name);
}

/* Threads may all look, and find the same. */
#define RMASIM_FIND_(pointer, name) \
    static int looked; \
    if (!__atomic_load_n(&looked, __ATOMIC_ACQUIRE)) { \
        *(void **)&(pointer) = rmasim_find_(name); \
        __atomic_store_n(&looked, 1, __ATOMIC_RELEASE); \
    }

/* Charges the rank that much computation, on a core of the platform's first host. Also under --compute none. */
static inline void rmasim_compute(double seconds)
{
    static void (*charge)(double);
    RMASIM_FIND_(charge, "rmasim_charge_v1");
    if (charge)
        charge(seconds);
}

/* Returns whether the marked statement is to run. `has_run` is whether it just has. */
static inline int rmasim_sample_(const char *file, int line, int times, double work, int has_run)
{
#ifndef RMASIM_NO_SAMPLING
    static int (*sample)(const char *, int, int, double, int);
    RMASIM_FIND_(sample, "rmasim_sample_v1");
    if (sample)
        return sample(file, line, times, work, has_run);
#endif
    (void)file, (void)line, (void)times, (void)work;
    return !has_run;
}

/* Marks the statement that follows, usually a loop. Among all ranks it runs and is measured `times` times. From then on
 * it is skipped, and takes the mean of those times. It must not call MPI, nor be left by a jump.
 *
 *     RMASIM_SAMPLE(8) for (int i = 1; i < n - 1; i++) next[i] = (cell[i - 1] + cell[i + 1]) / 2;
 *
 * Compile with -DRMASIM_NO_SAMPLING to have it always run. */
#define RMASIM_SAMPLE(times) RMASIM_SAMPLE_SCALED(times, 1)

/* For a statement whose time is proportional to `work`, such as its number of cells. */
#define RMASIM_SAMPLE_SCALED(times, work) \
    for (int rmasim_has_run_ = 0; rmasim_sample_(__FILE__, __LINE__, times, work, rmasim_has_run_); rmasim_has_run_ = 1)

#ifdef __cplusplus
}
#endif

#endif

/* How the engine and ranks that are fibers meet. They are in one process, the program's:
 *
 *   the program, its libraries, libc, the rank's library, libfibers.so  |  engine.so, GLib, a second libc
 *
 * The two sides are namespaces of the dynamic loader, so they share no symbol, heap, stream or locale. libfibers.so
 * takes the place of the program's start, and calls the engine instead. */
#ifndef RMASIM_COMMAND_FIBERS_H
#define RMASIM_COMMAND_FIBERS_H

#include "command/channel.h"

#include <string.h>

/* In a record's data_address: the data is a copy in the engine's own heap, which the engine takes over. */
#define HANDED_OVER (UINT64_C(1) << 63)

/* What the running rank may ask of the engine. */
typedef struct {
    /* Hands the turn over, and returns with the next. */
    void (*stop)(void);
    /* Lets the engine look at the rank, and perhaps run others. The turn goes on afterwards. */
    void (*pause)(void);
    /* Whether a timer may do that too, which it may at first. */
    void (*set_pausable)(bool is_pausable);
    void (*end)(int exit_status);
    /* Gives the engine's own address for the span, unless one is asked for. Returns NULL on failure. */
    void *(*map)(void *address, shared_span_t span);
    void (*unmap)(shared_span_t span);
    /* Memory of the engine, or NULL. A record of the queue hands it back: see HANDED_OVER. */
    void *(*allocate)(size_t bytes);
    /* The CPU time of this rank alone. */
    int64_t (*cpu_ns)(void);
    /* How often it has stopped. */
    int64_t (*stops)(void);
} fiber_services_t;

typedef struct {
    const fiber_services_t *services;
    const roster_t *roster;
    channel_t *channel;
    int rank;
    char **command;
    bool sets_threads; /* as in launch_t */
    const char *stack_top;
} fiber_start_t;

typedef struct {
    char *start;
    size_t bytes;
} extent_t;

typedef struct {
    extent_t extent;
    const char *path; /* of its file; NULL for a library that is not the program's own */
    uintptr_t base;
} code_t;

/* What the engine is told of the program. None of its code has run. */
typedef struct {
    const extent_t *variables; /* of which each rank has its own. They are in order, and do not touch */
    int variable_count;
    const code_t *code; /* that uses nothing which the ranks share, so that a rank may be paused anywhere in it */
    int code_count;
    /* From the constructors to the end, on the rank's stack. It does not return. */
    void (*run_rank)(const fiber_start_t *start);
} fiber_program_t;

/* The program is started with the engine's path as its first argument. The engine gets those after that, and does not
 * return. */
#define FIBER_ENGINE_ENTRY "rmasim_engine_main"
typedef void fiber_engine_t(const fiber_program_t *program, int argc, char **argv);

/* Whether all ranks use one copy of the library with that file name, as they do of rmasim's own. */
static inline bool fibers_share_library(const char *name)
{
    static const char *const shared[] = {"libc.so.6",      "libm.so.6",       "libmvec.so.1",        "libgcc_s.so.1",
                                         "libdl.so.2",     "libpthread.so.0", "librt.so.1",          "libutil.so.1",
                                         "libatomic.so.1", "linux-vdso.so.1", "ld-linux-x86-64.so.2"};
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        if (strcmp(name, shared[i]) == 0)
            return true;
    return false;
}

#endif

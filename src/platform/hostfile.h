/* The lines of a host file, as any launcher has them:
 *
 *     node1                      PBS, and all others       node[1-4],node7*2           Slurm
 *     node1:4 binding=...        Hydra and smpirun         node1 slots=4 max_slots=8   Open MPI
 *
 * The forms do not contradict each other, so no file needs to say whose it is. */
#ifndef RMASIM_PLATFORM_HOSTFILE_H
#define RMASIM_PLATFORM_HOSTFILE_H

#include "base/error.h"

enum { HOSTFILE_MAX_ENTRIES = 4 * 1024 * 1024 };

/* Finds hosts by their names, which it does not copy. */
typedef struct directory directory_t;

directory_t *directory_new(void);
void directory_free(directory_t *directory);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(directory_t, directory_free)

/* All must be added before the first is looked for. */
void directory_add(directory_t *directory, const char *name, int host);

/* A name that no host has may still mean one alone: in another letter case, or with or without its domain. Else -1. */
int directory_find(directory_t *directory, const char *name);

/* The caller sets the first three, and zeroes the rest. */
typedef struct {
    const directory_t *hosts; /* NULL, or names that are taken as they stand, whatever characters they hold */
    bool (*visit)(void *context, const char *name, int ranks, GError **error); /* `ranks` is 0 if none are given */
    void *context;

    bool is_of_open_mpi;
    bool is_in_comment;
    int entries, ranks;
} hostfile_t;

/* Takes a line as lines_next gives it, and changes it. The error leaves the place to the caller. */
bool hostfile_read_line(hostfile_t *file, char *line, GError **error);

#endif

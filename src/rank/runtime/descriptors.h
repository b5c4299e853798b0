/* The files that MPI-IO has open in this process. All who open one file in one way share a descriptor, so that many
 * ranks in a process need no more than one rank does. Its offset is of no use, then. */
#ifndef RMASIM_RANK_RUNTIME_DESCRIPTORS_H
#define RMASIM_RANK_RUNTIME_DESCRIPTORS_H

#include <sys/types.h>

typedef struct {
    int number;
    int access; /* O_RDONLY, O_WRONLY or O_RDWR */
    dev_t device;
    ino_t inode;
    long references;
} descriptor_t;

/* These return 0 or a value of errno. `flags` are those of open(2). */
int descriptor_open(const char *path, int flags, descriptor_t **descriptor_p);
int descriptor_release(descriptor_t *descriptor);

#endif

/* Tells by its text what a file that describes a cluster is. Users' names for such files say nothing. */
#ifndef RMASIM_PLATFORM_FILE_KIND_H
#define RMASIM_PLATFORM_FILE_KIND_H

#include <stddef.h>

enum { FILE_KIND_BYTES = 64 * 1024 }; /* that it looks at */

typedef enum {
    FILE_XML,
    FILE_SLURM_NODES,
    FILE_SLURM,
    FILE_SLURM_YAML,
    FILE_INFINIBAND,
    FILE_HOSTS,
    FILE_HWLOC, /* only the root of the XML tells */
    FILE_UNKNOWN,
} file_kind_t;

file_kind_t file_kind(const char *text, size_t length);

/* Such as "a host file". */
const char *file_kind_name(file_kind_t kind);

/* NULL, or what to do with a file of a kind that cannot be imported. */
const char *file_kind_advice(file_kind_t kind);

#endif

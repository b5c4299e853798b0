/* Makes a platform from the files that a cluster has of itself. What they leave open is assumed, and said. */
#ifndef RMASIM_PLATFORM_IMPORT_IMPORT_H
#define RMASIM_PLATFORM_IMPORT_IMPORT_H

#include "platform/generate.h"

enum {
    IMPORT_MAX_FILE_BYTES = 64 * 1024 * 1024, /* of all files together */
    IMPORT_MAX_LINES = 2 * 1024 * 1024,       /* likewise */
    IMPORT_MAX_FILES = 4096,
    IMPORT_MAX_CABLES = 200000,
    IMPORT_MAX_NAME_BYTES = 200, /* which leaves room to name links after their ends */
};

typedef struct {
    char **files;      /* one or more, up to a NULL: at most one network, one host file and one description by hwloc */
    const char *hosts; /* NULL, or a list that stands for a host file */
    char **insides;    /* NULL, or each "HOSTS=FILE" up to a NULL: hwloc's description of some hosts */
    const char *routing; /* NULL for ftree in a tree, and else minhop */
    /* Its cores, speed, bandwidth, taper, uplinks and hardware count unless 0, and its latency unless negative. */
    blueprint_t plan;
} import_request_t;

/* Returns the XML, or NULL. Adds lines for the user to `notes`, for g_free: what it read, left out and assumed. */
GString *import_platform(const import_request_t *request, GPtrArray *notes, GError **error);

#endif

/* What the files of the OTF2 export share. Commands are spooled as the job runs, and written rank after rank, since
 * OTF2 needs a large buffer and a file for each rank that it has open. */
#ifndef RMASIM_REPORT_OTF2_OTF2_H
#define RMASIM_REPORT_OTF2_OTF2_H

#include "command/calls.h"
#include "report/otf2/export.h"
#include "trace/format/spool.h"

#include <otf2/otf2.h>

#define ARCHIVE_NAME "traces"

/* Numbers from 0 for distinct values, in order of appearance. */
typedef struct {
    GHashTable *numbers;
    GPtrArray *values; /* of GBytes */
} catalog_t;

uint32_t catalog_number(catalog_t *catalog, const void *value, size_t size);

typedef struct {
    uint32_t comm;
    char *name;
} exported_window_t;

/* One opening of a file, which OTF2 calls a handle. */
typedef struct {
    uint32_t comm;
    char *name; /* NULL if a trace does not open it */
} exported_file_t;

/* Whether the command has events on a file. */
static inline bool export_names_file(int kind)
{
    return kind == COMMAND_FILE_OPEN || kind == COMMAND_FILE_CLOSE || command_has(kind, TRAIT_MOVES_FILE_DATA);
}

/* In a spooled command, `object` is the archive's number for the communicator, window or file, a post or a start has
 * its `group`, a probe has its `message`, and a receive has its outcome. */
struct exporter {
    observer_t observer;
    job_t *job;
    char *folder;
    spool_t *spool;
    bool opens_region;
    catalog_t groups;     /* of uint64_t world ranks */
    catalog_t calls;      /* of call_t: OTF2's regions */
    catalog_t strings;    /* with their NUL */
    GHashTable *comms;    /* the engine's context to a number */
    catalog_t file_comms; /* of uint32_t, in the order of `files` */
    GArray *comm_groups, *windows, *files;
};

enum { SITE_ATTRIBUTE, FUNCTION_ATTRIBUTE, PATH_ATTRIBUTE, ATTRIBUTE_COUNT };

static inline uint32_t export_string(export_t *exporter, const char *text)
{
    return catalog_number(&exporter->strings, text, strlen(text) + 1);
}

static inline const uint64_t *export_members(const export_t *exporter, uint32_t comm, size_t *count_p)
{
    const uint64_t *members =
        g_bytes_get_data(exporter->groups.values->pdata[g_array_index(exporter->comm_groups, uint32_t, comm)], count_p);
    *count_p /= sizeof *members;
    return members;
}

/* Group 0 lists the locations. */
static inline OTF2_GroupRef export_group_reference(uint32_t group)
{
    return group + 1;
}

/* OTF2's own errors go to its error callback. */
bool otf2_write_events(export_t *exporter, int rank, OTF2_EvtWriter *writer, GError **error);
bool otf2_write_archive(export_t *exporter, const char *folder, GError **error);

#endif

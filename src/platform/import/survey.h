/* What the parts of an import share. A listing is a file's text, and the survey is the cluster as far as it is known.
 * slurm.c, infiniband.c and hwloc.c each read one format, import.c puts their results together, and xml.c writes them.
 */
#ifndef RMASIM_PLATFORM_IMPORT_SURVEY_H
#define RMASIM_PLATFORM_IMPORT_SURVEY_H

#include "platform/import/import.h"
#include "platform/subnet.h"

typedef struct {
    int cores;
    hardware_t hardware;
} inside_t;

typedef struct {
    const char *name;
    bool is_switch;
    bool is_left_out;
    int ranks;              /* that a host file gives it */
    const inside_t *inside; /* NULL if it is like the others */
} survey_node_t;

typedef struct {
    int ends[2];  /* a host comes first */
    int ports[2]; /* 0 if they are not known */
    double bandwidth;
} survey_cable_t;

typedef struct {
    const blueprint_t *plan; /* as the user gave it */
    double bandwidth;        /* of a cable whose file gives none */
    bool assumes_bandwidth;
    GArray *nodes, *cables; /* the switches are in the order in which they get their routes */
    GHashTable *hosts;      /* their nodes, by name */
    int switch_count;
    GPtrArray *notes, *assumptions;
    GStringChunk *strings;
    gint64 files_read, lines_read, bytes_read;
} survey_t;

void survey_init(survey_t *survey, const blueprint_t *plan, GPtrArray *notes);
void survey_clear(survey_t *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(survey_t, survey_clear)

static inline survey_node_t *survey_node(const survey_t *survey, int node)
{
    return &g_array_index(survey->nodes, survey_node_t, node);
}

/* These two return the node, or -1. A host of that name may be there already, and switches may share a name. Their
 * errors, and that of survey_add_cable, leave the place to the caller. */
int survey_find_host(survey_t *survey, const char *name, GError **error);
int survey_add_switch(survey_t *survey, const char *name, GError **error);
bool survey_add_cable(survey_t *survey, survey_cable_t cable, GError **error);

void survey_note(survey_t *survey, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* `remedy` is how the user can say better, such as an option. The platform's file repeats the assumption. */
void survey_assume(survey_t *survey, const char *remedy, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* For things that one note counts. */
typedef struct {
    int count;
    const char *example; /* the first */
} tally_t;

static inline void tally_add(tally_t *tally, const char *example)
{
    tally->example = tally->count++ ? tally->example : example;
}

static inline const char *plural(int count)
{
    return count == 1 ? "" : "s";
}

/* In bits a second, as cables are sold. */
unit_text_t survey_format_rate(double bandwidth);

/* A line that is not blank, with its comment. It lasts as long as the survey, and may be changed. */
typedef struct {
    const char *path;
    int number;
    char *text;
} line_t;

/* Returns the line_t of a file, or NULL. It reads the file once, so that may be a pipe. */
GArray *survey_read_listing(survey_t *survey, const char *path, GError **error);

/* As lines_refuse and lines_locate. */
#define line_refuse(line, error, ...) ((void)refuse(error, __VA_ARGS__), line_locate(line, error))

static inline bool line_locate(const line_t *line, GError **error)
{
    g_prefix_error(error, "%s:%d: ", line->path, line->number);
    return false;
}

/* A listing has at least one line. */
bool slurm_read(survey_t *survey, const GArray *listing, GError **error);
bool infiniband_read(survey_t *survey, const GArray *listing, GError **error);
bool hwloc_read(survey_t *survey, const GArray *listing, inside_t *inside, GError **error);

/* xml.c. `usual` is the inside of hosts that have none of their own. `routing` may be NULL. */
GString *survey_write(survey_t *survey, const inside_t *usual, const subnet_routing_t *routing, GError **error);

#endif

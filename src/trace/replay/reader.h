/* What the files that read and play a trace share. */
#ifndef RMASIM_TRACE_REPLAY_READER_H
#define RMASIM_TRACE_REPLAY_READER_H

#include "base/lines.h"
#include "command/polls.h"
#include "trace/format/actions.h"
#include "trace/format/paths.h"
#include "trace/format/spool.h"
#include "trace/replay/known_lines.h"
#include "trace/replay/trace.h"

/* How much of a word an error quotes. */
#define QUOTED "\"%.60s\""

typedef struct {
    int32_t file, line; /* of its current command */
    bool truncated;     /* one of its receives was too short */
} position_t;

struct trace {
    source_t source;
    int ranks;
    GPtrArray *paths;
    spool_t *spool;
    names_t *sites;
    position_t *positions;                  /* by rank */
    GHashTable *last_tests;                 /* trace_place of each ENTRY_TEST that succeeded */
    struct messages *messages;              /* of simgrid_messages.c, or NULL */
    bool waitall_takes_newest, has_guessed; /* of simgrid_requests.c */
    bool assumes_world;                     /* of simgrid.c */

    double flops_per_second;
    poll_costs_t poll_costs;
    struct iteration *iterations; /* by rank; NULL unless it loops */
};

static inline void *trace_place(int rank, int64_t line)
{
    return GSIZE_TO_POINTER((gsize)line * TRACE_MAX_RANKS + rank);
}

void player_clear(trace_t *trace);

typedef enum { RANK_BEFORE_INIT, RANK_RUNNING, RANK_FINALIZED } rank_phase_t;

/* What the lines so far say of a rank. */
typedef struct {
    rank_phase_t phase;
    uint32_t site;     /* of its last `location` */
    simtime_t compute; /* that goes with its next command */
    bool names_requests;
    GArray *begun;   /* a bit for each request that it has started */
    GArray *unnamed; /* of simgrid_requests.c: its requests that have no req= */

    /* Of control_flow.c. */
    uint64_t read; /* the place that its last operation read, or 0 */
    int32_t polls; /* in a row */
} rank_state_t;

/* Lines of SimGrid's format that call for a caveat, and the first of them. */
typedef struct {
    int64_t count, line;
    int file;
} simgrid_sign_t;

typedef struct {
    trace_t *trace;
    lines_t *lines;
    int file;        /* among the paths */
    bool is_simgrid; /* it has no version line */
    GHashTable *actions, *calls;
    known_lines_t *known;
    path_labels_t *labels;
    rank_state_t *states;
    unsigned warned; /* of control_flow.c: the signs that it has seen */
    GString *signs;
    bool counts_doubles; /* of simgrid.c: the default datatype is not the byte */
    struct {
        bool is_list;
        bool waits_by_rank, waits_by_process; /* some wait line can only count from 0; only from 1 */
        bool has_sendrecv, sendrecv_has_zero;
        int64_t highest_sendrecv_peer;
        GHashTable *mentions;
        GHashTable *starts[2]; /* of simgrid_waits.c, for waits that count ranks from 0 and from 1 */
        int64_t start_count;
        simgrid_sign_t unawaited, guessed, collectives;
    } simgrid;

    /* The current line. */
    int rank;
    GPtrArray *words; /* the action, and what follows it */
    GArray *list;     /* of int64_t */
    GString *text;
    unsigned marked_site; /* by its comment, or 0 */
} reader_t;

/* The functions below leave the file and line of an error to their caller. */

/* Turns the current line into entries, for reader_emit. */
bool parse_line(reader_t *reader, GError **error);
void parse_prepare(reader_t *reader);

/* `what` names the word in an error. */
bool parse_integer(const char *word, const char *what, int64_t least, int64_t most, int64_t *value_p, GError **error);
bool parse_flops(const char *word, int64_t *thousandths_p, GError **error);
bool parse_field(reader_t *reader, field_t field, char *word, entry_t *entry, GError **error);

/* Takes the entry's list from reader->list, if it has a list_count. */
bool reader_emit(reader_t *reader, entry_t *entry, GError **error);

/* Looks for signs that the program's calls depended on timing. At the end, they make one caveat. */
void control_flow_note(reader_t *reader, const entry_t *entry);
void control_flow_warn(const reader_t *reader);

#endif

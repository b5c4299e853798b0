/* What the files of the race check share. */
#ifndef RMASIM_ANALYSIS_RACES_STATE_H
#define RMASIM_ANALYSIS_RACES_STATE_H

#include "analysis/races/history.h"
#include "analysis/races/races.h"
#include "engine/actor.h"

typedef struct race_window race_window_t;
typedef struct race_operation race_operation_t;
typedef struct race_transfer race_transfer_t;
typedef struct meeting meeting_t;

/* Things by their labels, which count from 1 and are used again. */
typedef struct {
    GPtrArray *things;
    GArray *unused;
} labels_t;

uint32_t labels_add(labels_t *labels, void *thing);
void labels_remove(labels_t *labels, uint32_t label);

static inline void *labels_get(const labels_t *labels, uint32_t label)
{
    return labels->things->pdata[label - 1];
}

/* A command between its beginning and its end. */
typedef struct {
    const command_t *command;
    const int64_t *list;
    strand_t *strand;
    uint64_t operations; /* how many had begun before it */
    race_transfer_t *transfer;
    meeting_t *meeting;
} begun_t;

/* Where a rank has the memory of a window's space. */
typedef struct {
    int64_t low, high;
    space_t *space;
} mapping_t;

/* NOTE_BUFFERs, one after another. */
typedef struct {
    const char *start, *end;
} buffers_t;

typedef struct {
    strand_t main;
    strand_t *noting; /* whose notes are being read */
    begun_t begun;
    GHashTable *parked;         /* the begun_t of threads, by their number; NULL before the first */
    id_table_t sides, requests; /* a side_t for each window, and a race_transfer_t for each request */
    id_table_t slots;           /* the operations whose buffers the rank has a checksum of */
    space_t space;
    GArray *mappings; /* in order; NULL before the first */

    GByteArray *notes;
    guint position;
    buffers_t buffers;
    int commands_passed; /* whose places among the notes have been read ahead of the engine */
    bool is_instrumented, is_reading;
    bool is_in_command;            /* so its later notes must wait */
    GHashTable *threads, *objects; /* strands by their key, and ticks by an address; NULL before the first */

    /* It may learn by loads that nobody sees, unless it is instrumented: see races.c. */
    bool has_polled, has_synced;
    uint32_t looks;
    knowledge_t signals;  /* the words that have landed in its windows */
    moment_t last_signal; /* apart, since under a lock it knows all the others */
    moment_t synced;      /* its last MPI_Win_sync */
    GSList *shared_windows;
} race_rank_t;

/* In a use's `site`: the rest is an index into races_t.sites, and no site of the source. */
#define OWN_SITE (UINT32_C(1) << 31)

typedef struct {
    unsigned site;
    bool is_polling;
    char *line; /* of a trace that has no sites */
} own_site_t;

struct races {
    observer_t observer;
    job_t *job;
    source_t *source;
    const suppressions_t *suppressions;
    race_rank_t *ranks;
    GPtrArray *strands;
    GHashTable *windows, *meetings;
    labels_t operations, transfers;
    uint64_t operation_count, access_count;

    history_t history;
    ticks_t *horizon; /* what all strands knew at the last sweep */
    int64_t effort, effort_to_sweep;

    GArray *sites;                /* of own_site_t */
    GHashTable *by_key, *by_line; /* their indices */
    GHashTable *polling_fetches;  /* the sites that have read one word twice in a row */
    GHashTable *flags;            /* hashes of the addresses that loads have polled */
    bool calls_sync;

    GPtrArray *findings;
    GHashTable *findings_by_pair;
    int64_t unplaced;
    bool has_lost_notes, has_thinned, has_left_out, has_hidden_threads, has_early_detach;
    json_t *report;
    int suppressed;
};

static inline strand_t *races_strand(const races_t *races, stamp_t stamp)
{
    return races->strands->pdata[stamp.strand];
}

static inline own_site_t *races_own_site(const races_t *races, uint32_t site)
{
    return site & OWN_SITE ? &g_array_index(races->sites, own_site_t, site & ~OWN_SITE) : NULL;
}

/* races.c */
void races_add_strand(races_t *races, strand_t *strand, int rank, int thread);
uint32_t races_add_site(races_t *races, own_site_t site);
/* The use of a rank's current command. */
use_t races_use_of(races_t *races, int rank, const command_t *command, use_kind_t kind);

/* conflicts.c */
typedef struct {
    use_t use;
    moment_t start;
    moment_t gate;   /* the lock's release or the post that it comes after */
    ticks_t *opened; /* likewise the window's creation, or a fence that is no barrier */
    ending_t *ending;
    uint8_t unordered; /* as in hints_t */
    bool is_kept, is_signal;
    bool observes; /* it reads atomically */
    uint64_t number;
    ticks_t *observed; /* set by the check: the signals that it has read */
} access_t;

/* Checks a layout of the rank's memory, or of that space if there is one, and adds it to the history. */
void conflicts_check(races_t *races, access_t *access, int rank, space_t *space, place_t place, int64_t bytes);

/* For what a strand does at once. It learns what it has observed. */
void conflicts_check_now(races_t *races, strand_t *strand, use_t use, bool is_in_window, place_t place, int64_t bytes);

/* The space of an address, which it turns into one of that space. */
space_t *conflicts_resolve(const races_t *races, int rank, int64_t *address_p);

/* notes.c */
void notes_read_to_command(races_t *races, race_rank_t *rank);
/* Reads ahead what the owners of that memory have done by that real time, since another may have seen it. */
void notes_catch_up(races_t *races, const space_t *space, int64_t real_ns);
/* Takes the next, and returns NULL at the end. */
const note_t *notes_take_buffer(buffers_t *buffers, place_t *place_p);
void notes_clear(race_rank_t *rank);

/* messages.c */
/* Of all members of a collective call, which `context` and `sequence` name. */
meeting_t *meeting_enter(races_t *races, int64_t context, int64_t sequence, int size, strand_t *strand);
/* Of the current command, on its communicator. */
meeting_t *meeting_enter_on_comm(races_t *races, int rank, strand_t *strand);
ticks_t *meeting_knowledge(const meeting_t *meeting);
/* The strand has entered it, and learns all. */
void meeting_teach(const meeting_t *meeting, strand_t *strand);
void meeting_leave(meeting_t *meeting);

void messages_open(races_t *races);
void messages_close(races_t *races);
void messages_begin(races_t *races, race_rank_t *rank, order_t *order);
void messages_end(races_t *races, const begun_t *begun);
void messages_match(races_t *races, uint32_t send, uint32_t receive, int64_t bytes);
void messages_cancel(races_t *races, race_rank_t *rank, int32_t request);
void messages_add_request(race_rank_t *rank, int32_t request, race_operation_t *operation);
void messages_finish_request(races_t *races, strand_t *strand, int64_t request);
void race_transfer_release(race_transfer_t *transfer);

#endif

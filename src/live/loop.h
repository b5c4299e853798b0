/* What a rank's latest commands say about the loop that it is in.
 *
 * A loop is a row of polls, or commands that repeat: those of one repetition are a turn. A loop is stateless if the
 * program's fingerprint is the same in each turn, so that only news is likely to end it. It is quiet for as long as no
 * news has come. */
#ifndef RMASIM_LIVE_LOOP_H
#define RMASIM_LIVE_LOOP_H

#include "live/rank.h"

enum { LOOP_HISTORY = 2 * MAX_TURN_LENGTH };

typedef struct {
    command_t command;
    simtime_t time;
    uint64_t fingerprint; /* 0 if unknown */
    spot_t fetched;       /* if it is small and in one piece */
    int window;
    bool has_result;
    char result[MAX_REPEATED_BYTES];
} past_command_t;

/* Those of equal commands or results are equal. A search reads these first, as the history is seldom in the cache. */
typedef struct {
    uint16_t command, result;
} digest_t;

/* A loop of polls that reads the clock in each turn is timed. Leases hide its turns, so it is known by its sites. */
typedef struct {
    uint32_t sites[MAX_TURN_LENGTH];
    int site_count;  /* 0 if the loop is not timed */
    uint32_t name;   /* one of them, and no clock's if there is another */
    int64_t leased;  /* polls since the rank was last resumed */
    bool is_guessed; /* and whether it got a lease then for being timed */
    simtime_t began;
} timed_loop_t;

struct loop {
    int64_t count;     /* of all commands so far */
    int turn_length;   /* 0 if the last command repeats none */
    int64_t matched;   /* commands in a row that repeat the one a turn earlier */
    int64_t unchanged; /* likewise, and with the same fingerprint */
    int64_t changes;   /* of the fingerprint, since it was last stateless */
    int64_t polls;     /* in a row */
    int64_t quiet;     /* commands and leased polls */
    simtime_t began, quiet_since;
    uint64_t stores_seen; /* the number of the last store that it is known to have had a look at */
    int64_t retries;
    bool is_looping;   /* by the least sign */
    bool is_waiting;   /* by a sure one */
    bool has_own_news; /* other than a neighbour's store, and too recent for the rank to have looked */
    bool has_gap;      /* in its history, which lacks leased polls */
    bool wants_fingerprint;
    bool is_unsure; /* news came under a guessed lease, and the rank may yet turn out to have waited for it */
    timed_loop_t timed;
    digest_t digests[LOOP_HISTORY];
    past_command_t history[LOOP_HISTORY];
};

/* How a command follows on those before it. */
typedef struct {
    bool continues;     /* the loop */
    bool changes_state; /* of a loop that was stateless */
    bool was_waiting;   /* for something other than the clock, and had no news of its own */
    bool was_idling;    /* in a loop of sleeps or clock reads, which may or may not have looked at memory */
    uint64_t stores_seen;
} sequel_t;

/* Whether the command only looks for something, or reads the clock. */
bool loop_is_poll(const command_t *command);

/* For each command that the rank gives. It names leased polls. */
sequel_t loop_note(rank_t *rank, command_t *command);

/* For computation that the engine has found under way. */
sequel_t loop_note_computation(rank_t *rank);

/* For each awaited command, once it is done. Returns the pause that keeps retries out of lock step, or 0. */
simtime_t loop_note_reply(rank_t *rank);

void loop_note_news(rank_t *rank, news_t news, bool is_own);
void loop_note_fetch(rank_t *rank, uint64_t result_address, spot_t spot, int window);
void loop_note_result(rank_t *rank, uint64_t address, const void *data, int64_t bytes);

/* An age of 0 is the latest. */
static inline size_t loop_index(const loop_t *loop, int64_t age)
{
    return (loop->count - 1 - age) & (LOOP_HISTORY - 1);
}

static inline past_command_t *loop_past(const loop_t *loop, int64_t age)
{
    return (past_command_t *)&loop->history[loop_index(loop, age)];
}

static inline bool loop_repeats(const loop_t *loop)
{
    return loop->turn_length && loop->matched >= loop->turn_length;
}

static inline bool loop_is_stateless(const loop_t *loop)
{
    return loop_repeats(loop) && loop->unchanged >= loop->turn_length;
}

/* Whether it has had time to look at all news. */
bool loop_is_quiet(const loop_t *loop);

/* Whether it hardly computes between its calls. */
bool loop_is_tight(const loop_t *loop);

/* Whether any, and whether all, of the row's latest polls read the clock. */
bool loop_reads_clock(const loop_t *loop);
bool loop_only_reads_clock(const loop_t *loop);

/* The polls of its turn read no clock, but some just before did. Skipping polls now would keep those among the latest.
 */
bool loop_may_have_left_clock(const loop_t *loop);

/* Whether its turn has a fetch. */
bool loop_fetches(const loop_t *loop);

/* Whether its latest calls are all sleeps, or polls that serve no messages. */
bool loop_is_deaf(const loop_t *loop);

/* A poll of no length under the name of the row's latest polls, one that serves messages if any does. */
command_t loop_named_poll(const rank_t *rank);

/* One under the name of the turn's fetch, or else of the last call. */
command_t loop_named_pause(const rank_t *rank);

/* Whether the engine could give the turn's commands again with no effect but time, and knows all their results. */
bool loop_is_harmless(const loop_t *loop);

/* Adds the command that the loop would give next to its history. */
past_command_t *loop_extend(loop_t *loop, simtime_t now);

/* Says what the rank spins on, and where, if it does. The text is for g_free. */
bool loop_explain(const rank_t *rank, finding_t *finding_p);

#endif

/* What the engine and a live rank share, whatever carries the rank.
 *
 * A rank appends records to its queue, and stops when it needs an answer or the queue is full. The engine takes the
 * records as simulated time reaches them. When none is left it writes the reply, puts mail in place of the queue, and
 * resumes the rank. The engine checks all that it reads here, and only once. */
#ifndef RMASIM_COMMAND_CHANNEL_H
#define RMASIM_COMMAND_CHANNEL_H

#include "command/callers.h"
#include "command/command.h"
#include "command/notes.h"
#include "command/polls.h"

#include <stdatomic.h>

/* In the ranks' environment, the profile that rmasim has chosen if the user has not. */
#define ASSUMED_PROFILE_VARIABLE "RMASIM_ASSUMED_PROFILE"

/* Where a rank runs. */
typedef struct {
    int32_t host;
    int32_t cores; /* its share of the host's, at least 1 */
    bool alone;    /* on its host */
} location_t;

/* What all ranks know of the run. */
typedef struct {
    int32_t ranks;
    bool measures;    /* computation is charged, and ranks may run side by side */
    bool is_raw;      /* nothing is left out of it for this machine's caches and timer ticks */
    bool is_lenient;  /* as the source is */
    bool retimes;     /* the engine may charge another time than the rank has measured */
    bool wants_notes; /* as the source does */
    poll_costs_t poll_costs;
    int64_t eager_limit;     /* message.eager-limit */
    int64_t fold_bytes;      /* allocations from this size on share their pages; 0 for none */
    shared_span_t fold;      /* those pages */
    shared_span_t samples;   /* of rmasim.h, for the ranks alone */
    int64_t epoch_ns;        /* what libc's clocks read at simulated time 0 */
    _Atomic int64_t tick_ns; /* see ticks.h; 0 if none is known */
    verdicts_t verdicts;
    location_t locations[];
} roster_t;

/* A list or data that is too large for the queue stays where it is, and the rank stops until the engine has read it.
 * Otherwise the list and then the data follow the record, padded to 8 bytes. */
typedef struct {
    command_t command;
    uint64_t list_address, data_address;
} queue_record_t;

/* Bytes for the rank's memory follow it, padded to 8. At address 0, they are a completion_t. */
typedef struct {
    uint64_t address;
    int64_t bytes;
} mail_t;

/* What a rank may do in its turn without stopping. live/shortcuts.h has the reasons. All 0 makes it stop at every call.
 *
 * A rank `is_behind` if the engine has gone on without it, on the assumption that it stays in its waiting loop. It then
 * makes those calls after all, while nothing has changed that it could see. They are either polls for the length of the
 * lease, or `repeated` commands from channel_t.turn. It stops in the last of them, or else at its first other command.
 */
typedef struct {
    int32_t commands_ahead; /* that it may post */
    simtime_t lease;        /* it may make the polls that end before this much time has passed */
    bool only_deaf_polls;
    bool wants_fingerprint;
    bool is_behind;
    int64_t repeated;
    int32_t next_in_turn, turn_length;
} allowance_t;

enum { MAX_TURN_LENGTH = 16, MAX_REPEATED_BYTES = 64 };

typedef struct {
    command_t command;
    uint64_t in_reach; /* where the rank itself can store to what it fetches, or 0 */
    char result[MAX_REPEATED_BYTES];
} repeated_t;

typedef struct {
    bool is_done;
    bool is_deaf;     /* the poll that it has stopped in */
    simtime_t polled; /* until the end of that poll */
} caught_up_t;

enum { QUEUE_BYTES = 251 << 10, MAIL_BYTES = 64 << 10 };
enum { MAX_INLINE_BYTES = 64 << 10, HOST_NAME_BYTES = 128 };
enum { SAMPLES_BYTES = 64 << 10, FOLD_BYTES = 256 << 20 };
#define NOT_COMPUTING INT64_MIN

typedef struct {
    _Atomic int64_t queued; /* bytes */

    bool more_mail; /* the rank must stop again at once */
    int32_t mail_bytes;
    reply_t reply;
    allowance_t allowance;

    uint64_t fingerprint;          /* of the program at its awaited command, if that was wanted: see fingerprint.h */
    _Atomic int64_t leased_polls;  /* made, and not yet queued. Either side may take them */
    _Atomic uint32_t calls_behind; /* counts while the rank catches up */
    _Atomic bool is_revoked;       /* its allowance: the engine has let time pass that the rank does not know of */
    caught_up_t caught_up;

    /* What its CPU clock would have read, in ns, when the computation that it has not yet queued began; or
     * NOT_COMPUTING. So the engine can move on while a rank computes. */
    _Atomic int64_t computing_since;
    /* CPU time, in ns, that the engine has caused by holding and probing it. The program's CPU clocks leave it out. */
    _Atomic int64_t excused_ns;

    int64_t children_ns;               /* the CPU time of processes that it has waited for, since MPI_Init */
    uint8_t has_skipped, has_folded;   /* a marked statement; an allocation */
    uint8_t has_cold_sample;           /* which paid for pages that a skipped statement may have been meant to touch */
    uint8_t has_waited_beside_threads; /* that computed */

    double slowness; /* of its host, against the core that measures */
    char host_name[HOST_NAME_BYTES];
    journal_t journal;

    _Alignas(64) union {
        char queue[QUEUE_BYTES];
        char mail[MAIL_BYTES];
    };
    repeated_t turn[MAX_TURN_LENGTH];
} channel_t;

static inline int64_t channel_padded(int64_t bytes)
{
    return (bytes + 7) & ~INT64_C(7);
}

#endif

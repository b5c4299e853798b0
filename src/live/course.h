/* A rank's course through its program gives each of its bursts a key, by which another pass or run finds it again,
 * though ranks have polled more or less often there, or have drawn other tasks. A key is made of
 *
 *   the phase     how many collectives and fences the rank has called
 *   the context   what it has received or fetched in this phase, since it last asked for something after some work
 *   the position  its latest call other than a poll, and how often it has made that call in this phase and context
 *   the count     of bursts since then, if this one ends in a poll
 *
 * So the context of a task is the message or the ticket that has brought it, on whichever rank. Ranks that go different
 * ways meet again at the next phase. In doubt keys differ, since a burst that is not found merely counts as measured.
 */
#ifndef RMASIM_LIVE_COURSE_H
#define RMASIM_LIVE_COURSE_H

#include "command/command.h"

#include <glib.h>

/* A shorter burst may be a loop's own overhead, with cold caches. One that ends in a poll is not counted, and has no
 * key. */
#define COURSE_LEAST_WORK (5 * SIMTIME_US)

typedef enum { IN_POLL, IN_OTHER_CALL, ENDINGS } ending_t;

/* All 0 at first. */
typedef struct {
    uint64_t phase, context, position;
    GHashTable *visits; /* how often it has been at each place, in each context of this phase */
    uint32_t place, count;
    uint32_t chunks; /* bursts of work since the position that have ended in a test or a probe */
    bool has_position, has_worked;

    uint64_t inputs; /* the sum of their digests, which becomes the context once a call has completed something */
    uint64_t last_word, last_word_address;
    enum { ADOPTS_NOTHING, ADOPTS_INPUTS, ADOPTS_STATUS, ADOPTS_NEW_PHASE } adopts;
} course_t;

void course_clear(course_t *course);

uint64_t course_digest(const void *bytes, size_t count);

/* The rank is given these bytes, or a message from that sender. */
void course_note_data(course_t *course, uint64_t address, const void *bytes, int64_t count);
void course_note_envelope(course_t *course, const completion_t *completion);

/* Gives the keys of the burst that follows the rank's last command, which `reply` has answered. */
void course_begin_burst(course_t *course, const reply_t *reply, uint64_t keys[ENDINGS]);

/* The burst has taken that long, and ends in this command, at the place with that digest. */
void course_end_burst(course_t *course, simtime_t time, const command_t *command, uint32_t place);

#endif

/* Vector clocks, which say what happens before what.
 *
 * A strand is a rank, or one of its threads. It counts its own steps in ticks, and a stamp is one tick of one strand. A
 * vector of ticks has the latest that is known of each strand. It is a tree whose nodes are shared and never change
 * while they are, so a copy costs nothing, and a join only visits what differs. After a barrier all ranks have the same
 * tree. */
#ifndef RMASIM_ANALYSIS_RACES_CLOCK_H
#define RMASIM_ANALYSIS_RACES_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

/* No step has tick 0. */
typedef struct {
    uint32_t strand, tick;
} stamp_t;

/* NULL is all 0. Each function that takes a place leaves a reference there. */
typedef struct ticks ticks_t;

ticks_t *ticks_keep(ticks_t *ticks);
void ticks_clear(ticks_t **place);
void ticks_set(ticks_t **place, ticks_t *ticks);

uint32_t ticks_of(const ticks_t *ticks, uint32_t strand);
void ticks_raise(ticks_t **place, stamp_t stamp);

/* The greater and the lesser of each pair of ticks. */
void ticks_join(ticks_t **place, ticks_t *other);
void ticks_meet(ticks_t **place, ticks_t *other);

/* Whether it knows all that the other does. */
bool ticks_cover(ticks_t *ticks, ticks_t *other);

static inline bool ticks_know(const ticks_t *ticks, stamp_t stamp)
{
    return stamp.tick && ticks_of(ticks, stamp.strand) >= stamp.tick;
}

/* What a strand knew at some point. Its own tick stands apart, so that it need not change the tree at each step. */
typedef struct {
    ticks_t *ticks;
    stamp_t own;
} moment_t;

static inline bool moment_knows(moment_t moment, stamp_t stamp)
{
    return (stamp.tick && stamp.strand == moment.own.strand && stamp.tick <= moment.own.tick) ||
           ticks_know(moment.ticks, stamp);
}

static inline void moment_set(moment_t *place, moment_t moment)
{
    ticks_set(&place->ticks, moment.ticks);
    place->own = moment.own;
}

static inline void moment_add_to(ticks_t **place, moment_t moment)
{
    ticks_join(place, moment.ticks);
    ticks_raise(place, moment.own);
}

/* A join of many moments. Most have the tree of the one before. */
typedef struct {
    ticks_t *all, *last;
} knowledge_t;

void knowledge_add(knowledge_t *knowledge, moment_t moment);
void knowledge_clear(knowledge_t *knowledge);

typedef struct {
    knowledge_t known;
    stamp_t now;
    bool has_stamped; /* with its current tick */
    bool is_idle;     /* it will learn from another before it does anything */
    int rank, thread;
} strand_t;

/* For a step that it takes now. */
static inline stamp_t strand_stamp(strand_t *strand)
{
    strand->has_stamped = true;
    return strand->now;
}

/* All that it has done so far, and nothing that it will do. The tree is only lent. Should the ticks run out, later
 * steps seem to come first, which may hide a race but invents none. */
static inline moment_t strand_release(strand_t *strand)
{
    bool is_spent = strand->now.tick == UINT32_MAX;
    strand->now.tick += strand->has_stamped && !is_spent;
    strand->has_stamped = false;
    return (moment_t){strand->known.all, {strand->now.strand, strand->now.tick - !is_spent}};
}

static inline void strand_acquire(strand_t *strand, moment_t moment)
{
    knowledge_add(&strand->known, moment);
}

static inline void strand_learn(strand_t *strand, ticks_t *ticks)
{
    strand_acquire(strand, (moment_t){.ticks = ticks});
}

#endif

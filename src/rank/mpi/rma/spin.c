#include "rank/mpi/rma/spin.h"

#include "rank/mpi/rma/epoch.h"

#include <string.h>

/* The rank runs ahead by one turn for every PATIENCE that the value has stood still. */
enum { PATIENCE = 8 };

/* A loop that computes for longer in a turn does useful work, which must not be left out. */
#define MOST_WORK SIMTIME_US

struct spin {
    const window_t *window;
    command_t fetch;
    int64_t turns, unchanged, ahead;
    const void *in_reach;
    bool stale;     /* what is there is no longer `value`: the program may have stored to it */
    bool must_stop; /* in this turn */
    bool synced;    /* since the last one */
    void *result;   /* the program's buffer, from a guessed fetch until its completion */
    char value[MAX_GUESSED_BYTES];
    /* Where the engine writes, since the program may have used its buffer for something else by then. */
    char landing[MAX_GUESSED_BYTES];
};

static bool repeats_fetch(const window_t *window, const command_t *command)
{
    struct spin *loop = LIBRARY_PART(spin);
    const command_t *last = &loop->fetch;
    return window == loop->window && command->kind == last->kind && command->peer == last->peer &&
           command->displacement == last->displacement && command->bytes == last->bytes;
}

/* Where the fetched bytes are in this process, or NULL. */
static const void *find_in_reach(const window_t *window, const command_t *fetch)
{
    window_part_t part = window_part(window, fetch->peer);
    if (window->flavor == WINDOW_SHARED)
        return window->memory + part.offset + fetch->displacement * part.unit;
    return fetch->peer == window->group->own_rank ? (void *)(window->base + fetch->displacement * part.unit) : NULL;
}

/* Whether the program may have changed the value by a way that the rank cannot look at. */
static bool may_have_stored_unseen(const window_t *window)
{
    struct spin *loop = LIBRARY_PART(spin);
    return loop->synced && !loop->in_reach && window->flavor != WINDOW_ALLOCATE &&
           window_is_near(window, loop->fetch.peer);
}

bool spin_fetch(window_t *window, command_t *command)
{
    struct spin *loop = LIBRARY_PART(spin);
    if (command->bytes > MAX_GUESSED_BYTES || loop->result || !epoch_is_passive(window) ||
        !outstanding_is_empty(&window->outstanding))
        return false;
    runtime_gap_t gap = runtime_since_mark();
    if (!gap.has_only_polls || !repeats_fetch(window, command) || may_have_stored_unseen(window)) {
        loop->window = window;
        loop->fetch = *command;
        loop->in_reach = find_in_reach(window, command);
        loop->turns = loop->unchanged = loop->ahead = 0;
    }
    loop->stale = loop->unchanged > 0 && loop->in_reach && memcmp(loop->in_reach, loop->value, command->bytes) != 0;
    loop->must_stop = loop->stale || loop->ahead >= loop->unchanged / PATIENCE || !gap.has_room || gap.work > MOST_WORK;
    loop->synced = false;
    if (loop->turns > 0) {
        loop->result = (void *)command->address;
        command->address = (uintptr_t)loop->landing;
        command->flags |= FLAG_GUESSED;
    }
    runtime_post(command, NULL, NULL);
    runtime_mark(false);
    return true;
}

void spin_deliver(const window_t *window, int target)
{
    struct spin *loop = LIBRARY_PART(spin);
    if (loop->result && window == loop->window && (target == ANY_PEER || target == loop->fetch.peer)) {
        memcpy(loop->result, loop->landing, loop->fetch.bytes);
        loop->result = NULL;
        loop->turns = loop->unchanged = loop->ahead = 0;
    }
}

bool spin_flush(window_t *window, command_t *command, int *error_p)
{
    struct spin *loop = LIBRARY_PART(spin);
    runtime_gap_t gap = runtime_since_mark();
    if (window != loop->window || !gap.has_only_polls || gap.polls > 0) {
        loop->turns = loop->unchanged = loop->ahead = 0;
        return false;
    }
    command->flags |= loop->result ? FLAG_GUESSED : 0;
    *error_p = SIM_SUCCESS;
    if (loop->must_stop || gap.work > MOST_WORK || memcmp(loop->landing, loop->value, sizeof loop->landing) != 0) {
        *error_p = epoch_reply_error(runtime_ask(command, NULL, NULL));
        /* This turn's own fetch may have been left out. */
        if (loop->stale && !*error_p)
            memcpy(loop->landing, loop->in_reach, loop->fetch.bytes);
        bool stands = loop->result && !*error_p && memcmp(loop->landing, loop->value, sizeof loop->landing) == 0;
        loop->unchanged = stands ? loop->unchanged + 1 : 0;
        loop->ahead = 0;
        memcpy(loop->value, loop->landing, sizeof loop->landing);
    } else {
        runtime_post(command, NULL, NULL);
        loop->unchanged++;
        loop->ahead++;
    }
    if (loop->result)
        memcpy(loop->result, loop->value, loop->fetch.bytes);
    loop->result = NULL;
    loop->turns++;
    runtime_mark(loop->unchanged >= PATIENCE);
    return true;
}

void spin_note_sync(void)
{
    struct spin *loop = LIBRARY_PART(spin);
    loop->synced = true;
}

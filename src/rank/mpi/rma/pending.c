#include "rank/mpi/rma/pending.h"

#include "command/checksum.h"
#include "rank/mpi/core/library.h"
#include "rank/runtime/state.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { LISTS = 32, FREES_MASK = (1 << 30) - 1 };

/* A store to a large result shows only until the result has come, and behind so many others it mostly has. */
enum { MOST_CHECKED_RESULTS = 64 };

/* The first slot of each, by the target's rank. */
struct pending_lists {
    int32_t first[LISTS];
};

/* Contiguous `count` bytes if there is no type. */
typedef struct {
    uintptr_t base;
    int64_t count;
    datatype_t *type;
    uint64_t checksum;
} buffer_t;

/* An operation has one for each buffer. They are neighbours in their list, where its `key` is the last of them. */
typedef struct {
    pending_lists_t *lists; /* NULL in a free slot */
    int32_t previous, next, target, request, key;
    uint32_t frees : 30, role : 2;
    buffer_t buffer;
} slot_t;

typedef struct pending {
    slot_t *slots;
    int32_t count, capacity, first_free, used;
} pending_t;

static slot_t *slot_at(int32_t number)
{
    return &library->pending->slots[number - 1];
}

typedef struct {
    uintptr_t base;
    bool may_be_gone;
    uint64_t checksum;
} reading_t;

static bool add_block(void *context, int64_t offset, int64_t length)
{
    reading_t *reading = context;
    uintptr_t first = reading->base + offset, before = reading->may_be_gone ? first % sysconf(_SC_PAGESIZE) : 0;
    if (reading->may_be_gone && msync((void *)(first - before), before + length, MS_ASYNC) != 0)
        return false;
    reading->checksum = checksum_add(reading->checksum, (const char *)first, length);
    return true;
}

/* It is the old one if the memory is no longer mapped. The engine has been told of that. */
static uint64_t checksum_of(const buffer_t *buffer, bool may_be_gone)
{
    reading_t reading = {buffer->base, .may_be_gone = may_be_gone};
    size_t step_count = 0;
    const layout_step_t *steps =
        buffer->type ? items_layout(&(items_t){.count = buffer->count, .type = buffer->type}, &step_count) : NULL;
    int error = errno;
    bool is_whole = steps ? layout_walk(steps, step_count, add_block, &reading) : add_block(&reading, 0, buffer->count);
    errno = error;
    return is_whole ? reading.checksum : buffer->checksum;
}

static buffer_t keep(const items_t *items)
{
    buffer_t buffer = {items->base + items->type->true_low, .count = items->bytes};
    if (items->blocks > 1) {
        datatype_retain(items->type);
        buffer = (buffer_t){items->base, items->count, .type = items->type};
    }
    buffer.checksum = checksum_of(&buffer, false);
    return buffer;
}

static int32_t take_slot(void)
{
    pending_t *pending = LIBRARY_PART(pending);
    int32_t number = pending->first_free;
    pending->used++;
    if (number) {
        pending->first_free = slot_at(number)->next;
        return number;
    }
    if (pending->count == pending->capacity)
        pending->slots = heap_resize(pending->slots, pending->capacity += pending->count + 1, sizeof(slot_t));
    return ++pending->count;
}

/* Folded memory changes by itself. */
static bool is_checked(const items_t *items, buffer_role_t role)
{
    return !runtime->roster->fold_bytes && (role != BUFFER_WRITTEN || items->bytes <= WORD_BYTES_AT_MOST ||
                                            library->pending->used <= MOST_CHECKED_RESULTS);
}

int32_t pending_add(pending_lists_t **lists_p, const command_t *command, const items_t buffers[BUFFER_ROLES])
{
    if (!*lists_p)
        *lists_p = heap_zeroed(1, sizeof **lists_p);
    int32_t key = 0, *first = &(*lists_p)->first[command->peer % LISTS];
    for (buffer_role_t role = 0; role < BUFFER_ROLES; role++) {
        if (!buffers[role].type)
            continue;
        int32_t number = take_slot();
        key = key ? key : number;
        items_note_in_slot(&buffers[role], role, key);
        *slot_at(number) = (slot_t){*lists_p,
                                    0,
                                    *first,
                                    command->peer,
                                    command->request,
                                    key,
                                    notes_frees() & FREES_MASK,
                                    role,
                                    is_checked(&buffers[role], role) ? keep(&buffers[role]) : (buffer_t){0}};
        if (*first)
            slot_at(*first)->previous = number;
        *first = number;
        notes_count_pending(1);
    }
    return key;
}

static void settle(int32_t number)
{
    slot_t *slot = slot_at(number);
    const buffer_t *buffer = &slot->buffer;
    uint64_t checksum =
        buffer->count ? checksum_of(buffer, slot->frees != (notes_frees() & FREES_MASK)) : buffer->checksum;
    if (checksum != buffer->checksum)
        notes_add((note_t){NOTE_CHANGED, slot->role, .key = slot->key, .address = checksum});
    if (buffer->type)
        datatype_release(buffer->type);
    *(slot->previous ? &slot_at(slot->previous)->next : &slot->lists->first[slot->target % LISTS]) = slot->next;
    if (slot->next)
        slot_at(slot->next)->previous = slot->previous;
    slot->lists = NULL;
    slot->next = library->pending->first_free;
    library->pending->first_free = number;
    library->pending->used--;
    notes_count_pending(-1);
}

static void settle_list(int32_t first, int target)
{
    for (int32_t number = first, next; number; number = next) {
        next = slot_at(number)->next;
        if (target == ANY_PEER || slot_at(number)->target == target)
            settle(number);
    }
}

void pending_settle(pending_lists_t *lists, int target)
{
    if (lists && target != ANY_PEER)
        settle_list(lists->first[target % LISTS], target);
    for (int list = 0; lists && target == ANY_PEER && list < LISTS; list++)
        settle_list(lists->first[list], target);
}

void pending_settle_request(int32_t slot, int32_t request)
{
    if (!slot || !slot_at(slot)->lists || slot_at(slot)->request != request)
        return;
    for (int32_t number = slot, previous; number && slot_at(number)->key == slot; number = previous) {
        previous = slot_at(number)->previous;
        settle(number);
    }
}

#include "live/watch.h"

#include "live/accesses.h"
#include "live/memory.h"
#include "rma/window.h"

enum { SMALL_PART_BYTES = 4096, MAX_SMALL_PARTS = 8, SURROUNDING_BYTES = 256, MAX_RECENT = 4 };
enum { MAX_SHARED_BYTES = 256 << 10 };

typedef struct {
    spot_t spot;
    char *copy;
} watched_spot_t;

typedef struct {
    const char *memory;
    int64_t bytes;
} shared_piece_t;

static const part_t *part_of(const rank_t *rank, int32_t id)
{
    return id_table_get(&rank->actor->windows, id);
}

static uint64_t address_of(const rank_t *rank, const part_t *part)
{
    return part->mapped ? memory_address_of(rank, part->mapped) : part->base;
}

static watched_spot_t *spot_at(const watched_t *watched, guint index)
{
    return &g_array_index(watched->spots, watched_spot_t, index);
}

static guint spot_count(const watched_t *watched)
{
    return watched->spots ? watched->spots->len : 0;
}

static watched_spot_t watch(spot_t spot)
{
    watched_spot_t watched = {spot, g_malloc0(spot.bytes)};
    memory_read_spot(spot, watched.copy);
    return watched;
}

void watched_clear(watched_t *watched)
{
    for (guint i = 0; i < spot_count(watched); i++)
        g_free(spot_at(watched, i)->copy);
    g_clear_pointer(&watched->spots, g_array_unref);
    watched->recent = watched->oldest = 0;
}

void watched_review(watched_t *watched, const GPtrArray *ranks)
{
    watched_clear(watched);
    watched->spots = g_array_new(FALSE, FALSE, sizeof(watched_spot_t));
    for (guint i = 0; i < ranks->len; i++) {
        rank_t *rank = ranks->pdata[i];
        for (int32_t id = 0; id <= rank->actor->windows.capacity && spot_count(watched) < MAX_SMALL_PARTS; id++) {
            const part_t *part = part_of(rank, id);
            uint64_t address = part && part->bytes > 0 && part->bytes <= SMALL_PART_BYTES ? address_of(rank, part) : 0;
            watched_spot_t spot = address ? watch((spot_t){rank, address, part->bytes}) : (watched_spot_t){0};
            if (address)
                g_array_append_val(watched->spots, spot);
        }
    }
}

void watched_copy(watched_t *watched)
{
    for (guint i = 0; i < spot_count(watched); i++)
        memory_read_spot(spot_at(watched, i)->spot, spot_at(watched, i)->copy);
}

static bool differs(const watched_spot_t *watched, spot_t spot)
{
    char value[SMALL_PART_BYTES];
    return memory_read_spot(spot, value) &&
           memcmp(value, watched->copy + (spot.address - watched->spot.address), spot.bytes) != 0;
}

bool watched_has_changed(const watched_t *watched)
{
    for (guint i = 0; i < spot_count(watched); i++)
        if (differs(spot_at(watched, i), spot_at(watched, i)->spot))
            return true;
    return false;
}

/* Of no byte if there is none. */
static spot_t overlap(spot_t one, spot_t other)
{
    uint64_t first = MAX(one.address, other.address), end = MIN(one.address + one.bytes, other.address + other.bytes);
    return (spot_t){one.owner, first, one.owner == other.owner && first < end ? (int64_t)(end - first) : 0};
}

bool watched_fetch(watched_t *watched, spot_t spot, int64_t room_before, int64_t room_after, bool compares)
{
    for (guint i = 0; i < spot_count(watched); i++)
        if (overlap(spot, spot_at(watched, i)->spot).bytes == spot.bytes)
            return compares && differs(spot_at(watched, i), spot);
    if (!watched->spots || spot.bytes > SMALL_PART_BYTES - 2 * SURROUNDING_BYTES)
        return false;
    int64_t before = CLAMP(room_before, 0, SURROUNDING_BYTES), after = CLAMP(room_after, 0, SURROUNDING_BYTES);
    watched_spot_t fresh = watch((spot_t){spot.owner, spot.address - before, before + spot.bytes + after});
    if (watched->recent < MAX_RECENT) {
        watched->recent++;
        g_array_append_val(watched->spots, fresh);
        return false;
    }
    watched_spot_t *oldest = spot_at(watched, spot_count(watched) - MAX_RECENT + watched->oldest++ % MAX_RECENT);
    g_free(oldest->copy);
    *oldest = fresh;
    return false;
}

void watched_update(watched_t *watched, spot_t spot)
{
    for (guint i = 0; i < spot_count(watched); i++) {
        watched_spot_t *known = spot_at(watched, i);
        spot_t common = overlap(spot, known->spot);
        if (common.bytes)
            memory_read_spot(common, known->copy + (common.address - known->spot.address));
    }
}

void shared_clear(shared_t *shared)
{
    g_clear_pointer(&shared->pieces, g_array_unref);
    g_clear_pointer(&shared->windows, g_ptr_array_unref);
    g_free(shared->copy);
    *shared = (shared_t){0};
}

static void add_window(shared_t *shared, window_t *window)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < window->size; rank++)
        bytes += window->parts[rank].bytes;
    if (bytes > MAX_SHARED_BYTES - shared->bytes) {
        shared->is_partial = true;
        return;
    }
    shared->bytes += bytes;
    g_ptr_array_add(shared->windows, window);
    for (const part_t *part = window->parts; part < window->parts + window->size; part++) {
        GArray *pieces = shared->pieces;
        shared_piece_t *last = pieces->len ? &g_array_index(pieces, shared_piece_t, pieces->len - 1) : NULL;
        if (last && last->memory + last->bytes == part->mapped)
            last->bytes += part->bytes;
        else if (part->bytes)
            g_array_append_vals(pieces, &(shared_piece_t){part->mapped, part->bytes}, 1);
    }
}

static bool is_shared(const part_t *part)
{
    return part && part->window->flavor == WINDOW_SHARED && part->window->size > 1 && part->window->memory;
}

void shared_review(shared_t *shared, const GPtrArray *ranks)
{
    shared_clear(shared);
    shared->pieces = g_array_new(FALSE, FALSE, sizeof(shared_piece_t));
    shared->windows = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < ranks->len; i++) {
        const rank_t *rank = ranks->pdata[i];
        for (int32_t id = 0; id <= rank->actor->windows.capacity; id++)
            if (is_shared(part_of(rank, id)) && g_hash_table_add(seen, part_of(rank, id)->window))
                add_window(shared, part_of(rank, id)->window);
    }
    shared->copy = g_malloc(shared->bytes);
}

void shared_copy(shared_t *shared)
{
    char *next = shared->copy;
    for (guint i = 0; i < shared->pieces->len; i++) {
        const shared_piece_t *piece = &g_array_index(shared->pieces, shared_piece_t, i);
        next = mempcpy(next, piece->memory, piece->bytes);
    }
}

bool shared_has_changed(const shared_t *shared)
{
    const char *next = shared->copy;
    for (guint i = 0; i < shared->pieces->len; i++) {
        const shared_piece_t *piece = &g_array_index(shared->pieces, shared_piece_t, i);
        if (memcmp(next, piece->memory, piece->bytes) != 0)
            return true;
        next += piece->bytes;
    }
    return false;
}

void shared_report_stores(const shared_t *shared, rank_t *rank)
{
    const char *copy = shared->copy;
    for (guint i = 0; i < shared->windows->len; i++) {
        const window_t *window = shared->windows->pdata[i];
        for (const part_t *part = window->parts; part < window->parts + window->size; copy += part++->bytes)
            for (int64_t offset = 0; offset < part->bytes; offset += HOST_LINE_BYTES)
                if (memcmp(copy + offset, part->mapped + offset, MIN(HOST_LINE_BYTES, part->bytes - offset)) != 0)
                    accesses_note_store(rank, part, offset / HOST_LINE_BYTES);
    }
}

bool watch_is_in_window(const rank_t *rank, uint64_t address)
{
    for (int32_t id = 0; id <= rank->actor->windows.capacity; id++) {
        const part_t *part = part_of(rank, id);
        if (!part)
            continue;
        const window_t *window = part->window;
        bool is_whole = window->flavor == WINDOW_SHARED && window->memory;
        uint64_t base = is_whole ? memory_address_of(rank, window->memory) : address_of(rank, part);
        if (window->flavor == WINDOW_DYNAMIC
                ? window_is_attached(part, address, 1)
                : address - base < (uint64_t)(is_whole ? window->memory_span.bytes : part->bytes))
            return true;
    }
    return false;
}

bool watch_shares_memory(const rank_t *rank)
{
    for (int32_t id = 0; id <= rank->actor->windows.capacity; id++)
        if (is_shared(part_of(rank, id)))
            return true;
    return false;
}

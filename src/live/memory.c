#include "live/memory.h"

enum { MAX_MAILED_BYTES = 16 << 10, MAX_MAILED_IN_PROCESS = 64, MAX_WAITING_BYTES = MAIL_BYTES };

/* The kernel takes as long over one more piece of another process as over this many more bytes. */
enum { PIECE_BYTES = 512, MAX_IMAGE_BYTES = 256 << 20 };

typedef struct {
    uint64_t address, bytes;
    char *memory;
    block_t *block;
} region_t;

void memory_init(rank_t *rank)
{
    rank->regions = g_array_new(FALSE, FALSE, sizeof(region_t));
    rank->writes = g_byte_array_new();
    rank->completions = g_array_new(FALSE, FALSE, sizeof(completion_t));
}

void memory_clear(rank_t *rank)
{
    g_array_unref(rank->regions);
    g_byte_array_unref(rank->writes);
    g_array_unref(rank->completions);
}

/* How many regions begin at or below the address. */
static guint regions_up_to(const rank_t *rank, uint64_t address)
{
    guint low = 0, high = rank->regions->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        if (g_array_index(rank->regions, region_t, middle).address <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool memory_map(rank_t *rank, arena_t *arena, uint64_t address, shared_span_t span)
{
    /* The block at offset 0 is the carrier's own. */
    block_t *block = arena_find(arena, span);
    if (!block || block->span.offset == 0)
        return false;
    block->references++;
    region_t region = {address, span.bytes, block->memory + (span.offset - block->span.offset), block};
    g_array_insert_val(rank->regions, regions_up_to(rank, address), region);
    return true;
}

bool memory_unmap(rank_t *rank, arena_t *arena, uint64_t address)
{
    guint count = regions_up_to(rank, address);
    if (count == 0 || g_array_index(rank->regions, region_t, count - 1).address != address)
        return false;
    arena_release(arena, g_array_index(rank->regions, region_t, count - 1).block);
    g_array_remove_index(rank->regions, count - 1);
    return true;
}

/* Gives the engine's own address for place.address, if one region holds the whole place. */
static bool find_mapped(const rank_t *rank, place_t place, int64_t bytes, uintptr_t *base_p)
{
    layout_extent_t extent = {.high = bytes};
    if (rank->regions->len == 0 || (place.steps && !layout_measure(place.steps, place.step_count, &extent)))
        return false;
    uint64_t first = place.address + extent.low, length = (uint64_t)extent.high - extent.low;
    guint count = regions_up_to(rank, first);
    if (count == 0)
        return false;
    const region_t *region = &g_array_index(rank->regions, region_t, count - 1);
    *base_p = (uintptr_t)region->memory + (place.address - region->address);
    return length <= region->bytes && first - region->address <= region->bytes - length;
}

/* Pieces that go to the carrier together, since each visit may be a system call. */
typedef struct {
    const rank_t *rank;
    direction_t direction;
    size_t count;
    piece_t pieces[1024];
} batch_t;

static batch_t *start_batch(const rank_t *rank, direction_t direction)
{
    static batch_t batch;
    batch.rank = rank;
    batch.direction = direction;
    batch.count = 0;
    return &batch;
}

static bool run_batch(batch_t *batch)
{
    size_t count = batch->count;
    batch->count = 0;
    return count == 0 || CARRY(batch->rank, copy, batch->direction, batch->pieces, count);
}

static bool add_to_batch(batch_t *batch, uint64_t address, const char *own, int64_t bytes)
{
    if (bytes > 0)
        batch->pieces[batch->count++] = (piece_t){address, (void *)own, bytes};
    return batch->count < G_N_ELEMENTS(batch->pieces) || run_batch(batch);
}

static guint mail_size(const mail_t *mail)
{
    return sizeof *mail + channel_padded(mail->bytes);
}

static bool add_waiting_writes(rank_t *rank, batch_t *batch)
{
    bool added = true;
    for (guint position = 0; added && position < rank->writes->len;) {
        const mail_t *mail = (const mail_t *)(rank->writes->data + position);
        added = add_to_batch(batch, mail->address, (const char *)(mail + 1), mail->bytes);
        position += mail_size(mail);
    }
    return added;
}

typedef struct {
    batch_t *batch;
    uint64_t address;
    const char *packed;
    int64_t left;
} walk_t;

static bool add_block(void *context, int64_t offset, int64_t length)
{
    walk_t *walk = context;
    length = MIN(length, walk->left);
    bool added = add_to_batch(walk->batch, walk->address + offset, walk->packed, length);
    walk->packed += length;
    walk->left -= length;
    return added;
}

static bool add_place(batch_t *batch, place_t place, const void *packed, int64_t bytes)
{
    walk_t walk = {batch, place.address, packed, bytes};
    return place.steps ? layout_walk(place.steps, place.step_count, add_block, &walk) : add_block(&walk, 0, bytes);
}

/* After the writes that wait, which may be to the same bytes. */
static bool write_now(rank_t *rank, place_t place, const void *packed, int64_t bytes)
{
    batch_t *batch = start_batch(rank, TO_RANK);
    bool written = add_waiting_writes(rank, batch) && add_place(batch, place, packed, bytes) && run_batch(batch);
    g_byte_array_set_size(rank->writes, 0);
    return written;
}

/* A copy of all that a scattered place spans, gaps included. */
typedef struct {
    char *copy; /* for g_free; NULL if the blocks are better reached one by one */
    place_t span;
    int64_t bytes;
    uintptr_t base; /* stands for the place's address */
} image_t;

static image_t read_image(rank_t *rank, place_t place)
{
    layout_extent_t extent;
    int64_t bytes;
    if (!place.steps || rank->live->carrier->is_in_process || !layout_measure(place.steps, place.step_count, &extent) ||
        __builtin_sub_overflow(extent.high, extent.low, &bytes) || bytes > MAX_IMAGE_BYTES ||
        bytes / PIECE_BYTES + 16 > extent.blocks)
        return (image_t){0};
    image_t image = {.copy = g_try_malloc(bytes), .span.address = place.address + extent.low, .bytes = bytes};
    image.base = (uintptr_t)image.copy - extent.low;
    /* The gaps of a dynamic window need not be memory at all. */
    if (image.copy && !memory_read(rank, image.span, image.copy, bytes))
        g_clear_pointer(&image.copy, g_free);
    return image;
}

/* It writes the gaps back, so nobody may be storing to them. */
static bool write_through_image(rank_t *rank, place_t place, const void *packed, int64_t bytes)
{
    image_t image = CARRY(rank, memory_rests) ? read_image(rank, place) : (image_t){0};
    g_autofree char *copy = image.copy;
    if (copy)
        layout_unpack(place.steps, place.step_count, image.base, packed, bytes);
    return copy && write_now(rank, image.span, copy, image.bytes);
}

bool memory_read(rank_t *rank, place_t place, void *packed, int64_t bytes)
{
    uintptr_t base;
    if (find_mapped(rank, place, bytes, &base)) {
        if (place.steps)
            layout_pack(place.steps, place.step_count, base, packed, bytes);
        else
            memcpy(packed, (void *)base, bytes);
        return true;
    }
    image_t image = read_image(rank, place);
    if (image.copy) {
        layout_pack(place.steps, place.step_count, image.base, packed, bytes);
        g_free(image.copy);
        return true;
    }
    if (!write_now(rank, (place_t){0}, NULL, 0))
        return false;
    batch_t *batch = start_batch(rank, FROM_RANK);
    return add_place(batch, place, packed, bytes) && run_batch(batch);
}

bool memory_read_spot(spot_t spot, void *copy)
{
    return memory_read(spot.owner, (place_t){.address = spot.address}, copy, spot.bytes);
}

uint64_t memory_address_of(const rank_t *rank, const char *mapped)
{
    for (guint i = 0; i < rank->regions->len; i++) {
        const region_t *region = &g_array_index(rank->regions, region_t, i);
        if ((uintptr_t)mapped - (uintptr_t)region->memory < region->bytes)
            return region->address + (mapped - region->memory);
    }
    return 0;
}

uint64_t memory_address_in(const rank_t *rank, spot_t spot)
{
    uintptr_t mapped;
    if (spot.owner == rank)
        return spot.address;
    return find_mapped(spot.owner, (place_t){.address = spot.address}, spot.bytes, &mapped)
               ? memory_address_of(rank, (const char *)mapped)
               : 0;
}

static void put_mail(void *destination, uint64_t address, const void *data, int64_t bytes)
{
    mail_t *mail = destination;
    *mail = (mail_t){address, bytes};
    memcpy(mail + 1, data, bytes);
}

bool memory_write(rank_t *rank, place_t place, const void *packed, int64_t bytes, bool exposed)
{
    uintptr_t base;
    if (find_mapped(rank, place, bytes, &base)) {
        if (place.steps)
            layout_unpack(place.steps, place.step_count, base, packed, bytes);
        else
            memcpy((void *)base, packed, bytes);
        return true;
    }
    if (place.steps && write_through_image(rank, place, packed, bytes))
        return true;
    /* A running rank may look at its window, and so may a neighbour that shares the memory. */
    bool may_be_seen = exposed && !(rank->stopped && rank->alone);
    guint position = rank->writes->len;
    int64_t most_bytes = rank->live->carrier->is_in_process ? MAX_MAILED_IN_PROCESS : MAX_MAILED_BYTES;
    if (may_be_seen || place.steps || !place.address || bytes > most_bytes ||
        position + mail_size(&(mail_t){.bytes = bytes}) > MAX_WAITING_BYTES)
        return write_now(rank, place, packed, bytes);
    g_byte_array_set_size(rank->writes, position + mail_size(&(mail_t){.bytes = bytes}));
    put_mail(rank->writes->data + position, place.address, packed, bytes);
    return true;
}

bool memory_fill_mail(rank_t *rank)
{
    const guint each = mail_size(&(mail_t){.bytes = sizeof(completion_t)});
    channel_t *channel = rank->channel;
    guint bytes = rank->writes->len;
    if (bytes) {
        memcpy(channel->mail, rank->writes->data, bytes);
        g_byte_array_set_size(rank->writes, 0);
    }
    for (; rank->completions_sent < rank->completions->len && bytes + each <= MAIL_BYTES; bytes += each)
        put_mail(channel->mail + bytes, 0, &g_array_index(rank->completions, completion_t, rank->completions_sent++),
                 sizeof(completion_t));
    bool more = rank->completions_sent < rank->completions->len;
    if (!more && rank->completions_sent)
        g_array_set_size(rank->completions, rank->completions_sent = 0);
    channel->mail_bytes = (int32_t)bytes;
    channel->more_mail = more;
    return more;
}

/* The ranks' command queues, decoded as those of processes are, and given to a job.
 *
 * Random bytes would seldom pass for a command, so the input is text, from which the queues are filled. A line is
 * "RANKS KIND FIELD...", where RANKS is a bit mask and KIND a name or a number. A field is a letter and a number, and
 * "^N" is 2 to the power of N. One member of each union stands for all.
 * Any field may have any value, and "!OFFSET" scribbles on a byte of the record. */
#include "fuzz.h"
#include "job.h"

#include "live/queue.h"

enum { RANKS = 4, MEMORY_BYTES = 1 << 17, MOST_SHARED_BYTES = 1 << 20 };

typedef struct {
    source_t source;
    GByteArray *queues[RANKS];
    int64_t taken[RANKS];
    GHashTable *shared; /* by span offset */
    int64_t shared_count;
} ranks_t;

static char memories[RANKS][MEMORY_BYTES];

#define FIELD(letter, name) \
    { \
        letter, offsetof(command_t, name), sizeof((command_t *)0)->name \
    }
static const struct {
    char letter;
    size_t offset, size;
} fields[] = {FIELD('e', element),       FIELD('x', reduction), FIELD('m', call),         FIELD('f', flags),
              FIELD('u', compute),       FIELD('o', object),    FIELD('n', new_object),   FIELD('r', request),
              FIELD('p', peer),          FIELD('t', tag),       FIELD('b', bytes),        FIELD('k', blocks),
              FIELD('K', target_blocks), FIELD('c', polls),     FIELD('d', displacement), FIELD('a', address),
              FIELD('L', list_count),    FIELD('D', data_bytes)};

/* "12", "-12", "^40" or "^40-1" */
static uint64_t read_number(const char *text)
{
    char *rest = (char *)text;
    uint64_t power = *text == '^' ? UINT64_C(1) << (strtoull(text + 1, &rest, 10) % 64) : 0;
    return power + strtoull(rest, NULL, 10);
}

/* Besides the command's fields there is `l` for an item of the list, `D` giving that much data, and `S` for `b` and
 * `D`. */
static void set_field(queue_record_t *record, GByteArray *list, const char *word)
{
    uint64_t number = read_number(word + 1);
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        if (*word == fields[i].letter || (*word == 'S' && strchr("bD", fields[i].letter)))
            memcpy((char *)&record->command + fields[i].offset, &number, fields[i].size);
    if (*word == 'l')
        record->command.list_count = g_byte_array_append(list, (guint8 *)&number, sizeof number)->len / sizeof number;
    if (*word == '!')
        ((guint8 *)record)[number % sizeof *record] ^= 1 + number / sizeof *record;
}

static uint8_t read_kind(const char *word)
{
    for (int kind = 0; word && kind < COMMAND_KIND_COUNT; kind++)
        if (strcmp(word, command_name(kind)) == 0)
            return kind;
    return word ? read_number(word) : 0;
}

static void enqueue(ranks_t *ranks, char *line)
{
    char *rest;
    uint64_t mask = strtoull(line, &rest, 10);
    queue_record_t record = {.command = {.kind = read_kind(strtok_r(rest, " ", &rest)), .request = NO_REQUEST}};
    g_autoptr(GByteArray) tail = g_byte_array_new();
    for (char *word; (word = strtok_r(rest, " ", &rest)) && *word != '#';)
        set_field(&record, tail, word);
    static const guint8 data[MAX_INLINE_BYTES] = {1, 0, 0, 0, 0, 0, 0, 0x80, 0xff, 0xff, 0xff, 0x7f};
    g_byte_array_append(tail, data, channel_padded(CLAMP(record.command.data_bytes, 0, MAX_INLINE_BYTES)));
    for (int rank = 0; rank < RANKS; rank++) {
        GByteArray *queue = ranks->queues[rank];
        if ((mask >> rank & 1) && queue->len + sizeof record + tail->len <= QUEUE_BYTES)
            g_byte_array_append(g_byte_array_append(queue, (guint8 *)&record, sizeof record), tail->data, tail->len);
    }
}

static next_t next(source_t *source, int rank, const reply_t *reply G_GNUC_UNUSED, order_t *order, GError **error)
{
    ranks_t *ranks = (ranks_t *)source;
    const GByteArray *queue = ranks->queues[rank];
    queue_record_t record;
    if (ranks->taken[rank] == queue->len)
        return NEXT_END;
    if (queue_take((char *)queue->data, queue->len, &ranks->taken[rank], &record, order) && !record.list_address &&
        !record.data_address) {
        order->command.site = 0; /* a process's own numbers never reach the engine */
        return NEXT_ORDER;
    }
    g_free(order->list);
    g_free(order->data);
    (void)refuse(error, "the queue is damaged");
    return NEXT_FAILED;
}

static bool is_in_memory(place_t place, int64_t bytes)
{
    layout_extent_t extent = {.high = bytes};
    g_assert(bytes >= 0 && (!place.steps || layout_measure(place.steps, place.step_count, &extent)));
    uint64_t first = place.address + extent.low, length = (uint64_t)extent.high - extent.low;
    return length <= MEMORY_BYTES && first <= MEMORY_BYTES - length;
}

static bool read_memory(source_t *source G_GNUC_UNUSED, int rank, place_t place, void *packed, int64_t bytes)
{
    if (!is_in_memory(place, bytes))
        return false;
    if (place.steps)
        layout_pack(place.steps, place.step_count, (uintptr_t)memories[rank] + place.address, packed, bytes);
    else
        memcpy(packed, memories[rank] + place.address, bytes);
    return true;
}

static bool write_memory(source_t *source G_GNUC_UNUSED, int rank, place_t place, const void *packed, int64_t bytes,
                         bool exposed G_GNUC_UNUSED)
{
    if (!is_in_memory(place, bytes))
        return false;
    if (place.steps)
        layout_unpack(place.steps, place.step_count, (uintptr_t)memories[rank] + place.address, packed, bytes);
    else
        memcpy(memories[rank] + place.address, packed, bytes);
    return true;
}

static void *share(source_t *source, int64_t bytes, shared_span_t *span_p)
{
    ranks_t *ranks = (ranks_t *)source;
    if (bytes > MOST_SHARED_BYTES)
        return NULL;
    void *memory = g_malloc0(bytes);
    *span_p = (shared_span_t){++ranks->shared_count * MOST_SHARED_BYTES, bytes};
    g_hash_table_insert(ranks->shared, GSIZE_TO_POINTER(span_p->offset), memory);
    return memory;
}

static void release_shared(source_t *source, shared_span_t span)
{
    g_assert(g_hash_table_remove(((ranks_t *)source)->shared, GSIZE_TO_POINTER(span.offset)));
}

static source_t *connect_ranks(void *ranks, const job_setup_t *setup G_GNUC_UNUSED)
{
    return ranks;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const source_memory_t memory = {read_memory, write_memory, share, release_shared};
    g_autoptr(GHashTable) shared = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    ranks_t ranks = {.source = {.next = next, .memory = &memory}, .shared = shared};
    for (int rank = 0; rank < RANKS; rank++)
        ranks.queues[rank] = g_byte_array_new();
    memset(memories, 0, sizeof memories);

    g_autofree char *input = g_strndup((const char *)data, size);
    g_autofree char *program = g_strdup_printf("15 INIT\n%s\n15 FINALIZE", input ? input : "");
    for (char *line, *rest = program; (line = strtok_r(rest, "\n", &rest));)
        enqueue(&ranks, line);
    fuzz_job(input ? input : "", RANKS, connect_ranks, &ranks);
    for (int rank = 0; rank < RANKS; rank++)
        g_byte_array_unref(ranks.queues[rank]);
    return 0;
}

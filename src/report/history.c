#include "report/history.h"

#include "command/calls.h"
#include "report/page.h"
#include "report/peers.h"

#include <math.h>

/* A rank has its share of USUAL_STRETCHES, but of MOST_STRETCHES if that would leave it fewer than ENOUGH_PER_RANK. */
enum { USUAL_STRETCHES = 1 << 19, MOST_STRETCHES = 1 << 21, ENOUGH_PER_RANK = 16, MOST_PER_RANK = 4096 };
enum { STRETCHES_PER_CHUNK = 8192, MOST_PAIRS = 1 << 21, MOST_LISTED_PEERS = 256 };
enum { NO_SITE = -1, WHOLE_SHARE = 120 };

typedef struct {
    simtime_t began, ended;
    float waited; /* for `cause` alone */
    int32_t site, peer, culprit, holder;
    uint8_t cause;
} single_call_t;

typedef struct {
    simtime_t start, end;
    single_call_t call; /* the longest */
    float parts[PART_COUNT];
    bool is_mixed;
} stretch_t;

typedef struct {
    stretch_t *stretches;
    int count, room;
    simtime_t grain;
} row_t;

struct history {
    int ranks, most; /* stretches of a rank */
    simtime_t start;
    row_t *rows;
    peers_t *peers;
};

history_t *history_new(int ranks, simtime_t start)
{
    history_t *history = g_new(history_t, 1);
    int least = CLAMP(MOST_STRETCHES / ranks, 2, ENOUGH_PER_RANK);
    *history = (history_t){ranks, CLAMP(USUAL_STRETCHES / ranks, least, MOST_PER_RANK), start, g_new0(row_t, ranks),
                           peers_new(ranks, (guint)MIN((int64_t)ranks * ranks, MOST_PAIRS))};
    return history;
}

void history_free(history_t *history)
{
    for (int rank = 0; rank < history->ranks; rank++)
        g_free(history->rows[rank].stretches);
    g_free(history->rows);
    peers_free(history->peers);
    g_free(history);
}

static bool is_only_computation(const stretch_t *stretch)
{
    return stretch->call.site == NO_SITE;
}

static void join(stretch_t *stretch, const stretch_t *next)
{
    stretch->is_mixed |= next->is_mixed || !is_only_computation(stretch) || stretch->end != next->start;
    stretch->end = next->end;
    for (int part = 0; part < PART_COUNT; part++)
        stretch->parts[part] += next->parts[part];
    if (next->call.ended - next->call.began > stretch->call.ended - stretch->call.began)
        stretch->call = next->call;
}

static bool may_join(const row_t *row, const stretch_t *stretch, const stretch_t *next)
{
    return next->end - stretch->start <= row->grain ||
           (is_only_computation(stretch) && !stretch->is_mixed && !next->is_mixed && stretch->end == next->start);
}

static void coarsen(row_t *row, int most)
{
    while (row->count > most) {
        stretch_t *all = row->stretches;
        simtime_t shortest = SIMTIME_NEVER;
        for (int i = 1; i < row->count; i++)
            shortest = MIN(shortest, all[i].end - all[i - 1].start);
        row->grain = MAX(shortest, row->grain + row->grain / 3);
        int count = 1;
        for (int i = 1; i < row->count; i++) {
            if (may_join(row, &all[count - 1], &all[i]))
                join(&all[count - 1], &all[i]);
            else
                all[count++] = all[i];
        }
        row->count = count;
    }
}

static stretch_t make_stretch(const record_t *record, const site_t *site)
{
    stretch_t stretch = {record->began - record->computed, record->ended, .call.site = NO_SITE};
    parts_t parts = {0};
    parts_add_record(&parts, record);
    for (int part = 0; part < PART_COUNT; part++)
        stretch.parts[part] = (float)parts.of[part];
    wait_t cause = parts_main_wait(record);
    if (!record->outside && record->ended > record->began)
        stretch.call = (single_call_t){.began = record->began,
                                       .ended = record->ended,
                                       .waited = (float)record->waits[cause],
                                       .site = site->index,
                                       .peer = record->peer,
                                       .culprit = record->waited ? record_culprit(record, cause) : NO_RANK,
                                       .holder = record_holder(record),
                                       .cause = cause};
    return stretch;
}

void history_add(history_t *history, const record_t *record, const site_t *site)
{
    const command_t *command = &record->order->command;
    if ((command_is_operation(command->kind) || command->kind == COMMAND_SEND) && record->peer != NO_RANK)
        peers_note(history->peers, record->rank, record->peer, command->bytes);
    if (record->ended == record->began && record->computed == 0)
        return;
    row_t *row = &history->rows[record->rank];
    stretch_t stretch = make_stretch(record, site);
    if (row->count && may_join(row, &row->stretches[row->count - 1], &stretch)) {
        join(&row->stretches[row->count - 1], &stretch);
        return;
    }
    if (row->count == history->most)
        coarsen(row, history->most * 3 / 4);
    if (row->count == row->room) {
        row->room = MIN(MAX(4, 2 * row->room), history->most);
        row->stretches = g_renew(stretch_t, row->stretches, row->room);
    }
    row->stretches[row->count++] = stretch;
}

static void put_number(GString *bytes, uint64_t number)
{
    for (; number >= 128; number >>= 7)
        g_string_append_c(bytes, (char)(number | 128));
    g_string_append_c(bytes, (char)number);
}

/* Four digits, and a power of ten. */
static void put_amount(GString *bytes, double amount)
{
    uint64_t digits = (uint64_t)MIN(amount, 1e19), power = 0, scale = 1;
    for (; digits / scale >= 10000; scale *= 10)
        power++;
    for (digits = (digits + scale / 2) / scale; digits && digits % 10 == 0; digits /= 10)
        power++;
    put_number(bytes, digits * 32 + power);
}

/* A neighbour goes by its distance and a hot rank by its number, so that all ranks give the same bytes to deflate. */
static void put_rank(GString *bytes, int rank, int own)
{
    int distance = abs(rank - own);
    put_number(bytes, rank == NO_RANK ? 0 : distance < rank ? 4 * distance + 2 * (rank < own) + 1 : 2 * rank + 2);
}

static void put_parts(GString *bytes, const stretch_t *stretch)
{
    double amounts[PART_COUNT], scale = stretch->is_mixed ? WHOLE_SHARE / (double)(stretch->end - stretch->start) : 1;
    uint64_t present = 0;
    for (int part = 0; part < PART_COUNT; part++) {
        amounts[part] = round(stretch->parts[part] * scale);
        present |= (uint64_t)(amounts[part] > 0) << part;
    }
    put_number(bytes, 2 * present + stretch->is_mixed);
    for (int part = 0; part < PART_COUNT; part++) {
        if (amounts[part] > 0 && stretch->is_mixed)
            put_number(bytes, (uint64_t)amounts[part]);
        else if (amounts[part] > 0)
            put_amount(bytes, amounts[part]);
    }
}

static void put_call(GString *bytes, const stretch_t *stretch, int rank, simtime_t tick)
{
    const single_call_t *call = &stretch->call;
    put_number(bytes, call->site + 1);
    if (call->site == NO_SITE)
        return;
    if (stretch->is_mixed) {
        put_number(bytes, (call->began - stretch->start) / tick);
        put_amount(bytes, (double)(call->ended - call->began));
        put_number(bytes, PART_WAITS + call->cause);
        put_amount(bytes, call->waited);
    }
    put_rank(bytes, call->peer, rank);
    put_rank(bytes, call->culprit, rank);
    put_rank(bytes, call->holder, rank);
}

static void put_stretches(GString *bytes, const history_t *history, int rank)
{
    const row_t *row = &history->rows[rank];
    simtime_t tick = 100, position = 0;
    while (tick <= row->grain / 1000)
        tick *= 10;
    put_amount(bytes, (double)tick);
    put_number(bytes, row->count);
    for (int i = 0; i < row->count; i++) {
        const stretch_t *stretch = &row->stretches[i];
        simtime_t start = MAX(position, (stretch->start - history->start + tick / 2) / tick);
        put_number(bytes, start - position);
        position = MAX(start, (stretch->end - history->start + tick / 2) / tick);
        put_number(bytes, position - start);
        put_parts(bytes, stretch);
        put_call(bytes, stretch, rank, tick);
    }
}

static void put_peers(GString *bytes, const history_t *history, int rank, peers_way_t way, guint most)
{
    const peer_list_t *list = peers_of(history->peers, rank, way);
    put_number(bytes, list->count);
    put_amount(bytes, list->bytes);
    put_number(bytes, list->peer_count);
    put_number(bytes, MIN(list->peer_count, most));
    for (guint i = 0; i < MIN(list->peer_count, most); i++) {
        put_rank(bytes, peers_end(list->peers[i], way), rank);
        put_number(bytes, list->peers[i]->count);
        put_amount(bytes, list->peers[i]->bytes);
    }
}

/* It is empty if not even one stretch for each rank fits. */
static json_t *pack_chunk(history_t *history, int first, int end, size_t most_bytes)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    for (int most = history->most; most > 0;) {
        g_string_truncate(bytes, 0);
        int longest = 1;
        for (int rank = first; rank < end; rank++) {
            coarsen(&history->rows[rank], most);
            longest = MAX(longest, history->rows[rank].count);
            put_stretches(bytes, history, rank);
            for (peers_way_t way = 0; way < PEERS_WAYS; way++)
                put_peers(bytes, history, rank, way, MIN(2 * most, MOST_LISTED_PEERS));
        }
        g_autoptr(json_t) packed = page_pack(bytes);
        if (json_string_length(packed) <= most_bytes)
            return g_steal_pointer(&packed);
        double fitting = (double)most_bytes / (double)json_string_length(packed);
        most = most == 1 ? 0 : MAX(1, (int)(MIN(most, MAX(longest, MOST_LISTED_PEERS / 2)) * MIN(fitting, 0.8)));
    }
    return json_string("");
}

json_t *history_finish(history_t *history, size_t most_bytes)
{
    bool has_all_peers = peers_finish(history->peers);
    int per_chunk = STRETCHES_PER_CHUNK / history->most;
    json_t *parts = json_array(), *chunks = json_array();
    for (int part = 0; part < PART_COUNT; part++)
        json_array_append_new(parts, json_string(part_name(part)));
    for (int first = 0; first < history->ranks; first += per_chunk) {
        int end = MIN(first + per_chunk, history->ranks);
        json_t *chunk = pack_chunk(history, first, end, most_bytes * (end - first) / (history->ranks - first));
        most_bytes -= json_string_length(chunk);
        json_array_append_new(chunks, chunk);
    }
    return json_pack("{so sb si so}", "parts", parts, "has_all_peers", has_all_peers, "ranks_per_chunk", per_chunk,
                     "chunks", chunks);
}

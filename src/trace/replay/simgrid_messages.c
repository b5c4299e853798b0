/* A sendRecv line has no tags, a peer of -333 may be any rank or none, and an MPI_Sendrecv with MPI_PROC_NULL has no
 * line at all. Counting each envelope's sends and receives settles these:
 *
 * - A tag whose sends and receives at a rank do not add up must be met by sendRecv lines. It shares SHARED_TAG with
 *   them, so that all match in order.
 * - Wildcards take the sends that are left. A peer of -333 that gets none was MPI_PROC_NULL.
 * - What is still left has a partner that SMPI did not write. It is skipped, with a caveat.
 *
 * A tally counts the messages of one envelope as the trace spells it. A balance sums the tallies that match alike. */
#include "engine/validate.h"
#include "trace/format/bits.h"
#include "trace/replay/simgrid.h"

#include <inttypes.h>

enum { SENDS, RECEIVES, SIDES };
enum { SHARED_TAG = INT32_MAX };

typedef struct {
    envelope_key_t envelope;
    int32_t tag; /* in the replay */
    struct {
        int64_t count, kept, seen; /* the first `kept` are replayed */
        int32_t file, line;        /* of the last */
    } sides[SIDES];
} tally_t;

typedef struct {
    envelope_key_t envelope;
    int64_t left[SIDES];
    bool lacks_sends; /* from some source */
} balance_t;

struct messages {
    GHashTable *by_envelope;
    GPtrArray *tallies; /* in the order of the trace */
    GArray **skipped;   /* by rank: a bit for each request that was not started */
    int ranks;
};

static guint hash_envelope(const void *key)
{
    const envelope_key_t *envelope = key;
    const guint mixer = 0x9e3779b1;
    return (((guint)envelope->rank * mixer + envelope->source) * mixer + envelope->destination) * mixer + envelope->tag;
}

static gboolean equal_envelopes(const void *one, const void *other)
{
    return memcmp(one, other, sizeof(envelope_key_t)) == 0;
}

GHashTable *simgrid_table_new(void)
{
    return g_hash_table_new_full(hash_envelope, equal_envelopes, g_free, NULL);
}

void *simgrid_table_get(GHashTable *table, envelope_key_t key, size_t size)
{
    envelope_key_t *entry = g_hash_table_lookup(table, &key);
    if (!entry) {
        entry = g_malloc0(size);
        *entry = key;
        g_hash_table_add(table, entry);
    }
    return entry;
}

char *simgrid_place(const trace_t *trace, int file, int64_t line)
{
    g_autofree char *name = g_filename_display_basename(trace->paths->pdata[file]);
    return g_strdup_printf("%s:%" PRId64, name, line);
}

static bool is_message(const command_t *command)
{
    return command->kind == COMMAND_SEND || (command->kind == COMMAND_RECEIVE && !(command->flags & FLAG_MATCHED));
}

static int side_of(const command_t *command)
{
    return command->kind == COMMAND_SEND ? SENDS : RECEIVES;
}

static tally_t *tally_of(const struct messages *messages, int rank, const command_t *command)
{
    bool sends = side_of(command) == SENDS;
    envelope_key_t envelope = {0, sends ? rank : command->peer, sends ? command->peer : rank, command->tag};
    return simgrid_table_get(messages->by_envelope, envelope, sizeof(tally_t));
}

void simgrid_count_message(reader_t *reader, const entry_t *entry)
{
    trace_t *trace = reader->trace;
    const command_t *command = &entry->command;
    if (!is_message(command))
        return;
    if (!trace->messages) {
        trace->messages = g_new(struct messages, 1);
        *trace->messages =
            (struct messages){simgrid_table_new(), g_ptr_array_new(), g_new0(GArray *, trace->ranks), trace->ranks};
    }
    tally_t *tally = tally_of(trace->messages, reader->rank, command);
    if (!tally->sides[SENDS].count && !tally->sides[RECEIVES].count && command->peer != NULL_PEER)
        g_ptr_array_add(trace->messages->tallies, tally);
    tally->sides[side_of(command)].count++;
    tally->sides[side_of(command)].file = reader->file;
    tally->sides[side_of(command)].line = (int32_t)entry->line;
}

static balance_t *balance_at(GHashTable *balances, int32_t source, int32_t destination, int32_t tag)
{
    return simgrid_table_get(balances, (envelope_key_t){0, source, destination, tag}, sizeof(balance_t));
}

static balance_t *balance_of(GHashTable *balances, const tally_t *tally)
{
    return balance_at(balances, tally->envelope.source, tally->envelope.destination, tally->tag);
}

static void choose_tags(const GPtrArray *tallies)
{
    g_autoptr(GHashTable) totals = simgrid_table_new();
    for (guint i = 0; i < tallies->len; i++) {
        const tally_t *tally = tallies->pdata[i];
        const envelope_key_t *envelope = &tally->envelope;
        balance_t *total = balance_at(totals, ANY_PEER, envelope->destination, envelope->tag);
        total->left[SENDS] += tally->sides[SENDS].count;
        if (envelope->source != ANY_OR_NULL_PEER || envelope->tag == UNSTATED_TAG)
            total->left[RECEIVES] += tally->sides[RECEIVES].count;
        total->lacks_sends |= envelope->source >= 0 && tally->sides[RECEIVES].count > tally->sides[SENDS].count;
    }
    for (guint i = 0; i < tallies->len; i++) {
        tally_t *tally = tallies->pdata[i];
        int32_t tag = tally->envelope.tag;
        const balance_t *total = balance_at(totals, ANY_PEER, tally->envelope.destination, tag);
        const balance_t *unstated = balance_at(totals, ANY_PEER, tally->envelope.destination, UNSTATED_TAG);
        int64_t surplus = total->left[SENDS] - total->left[RECEIVES];
        bool is_met =
            ((surplus < 0 || total->lacks_sends) && unstated->left[SENDS]) || (surplus > 0 && unstated->left[RECEIVES]);
        tally->tag = tag == UNSTATED_TAG || (tag != ANY_TAG && is_met) ? SHARED_TAG : tag;
    }
}

/* From the most exact receive to the vaguest. Each time, the sends that surely have a receive come first. */
static void pair_off(const GPtrArray *tallies, GHashTable *balances)
{
    enum { OWN = 0 };
    static const struct {
        int32_t source, tag;
    } receives[] = {{OWN, OWN},          {OWN, ANY_TAG},          {ANY_PEER, OWN},
                    {ANY_PEER, ANY_TAG}, {ANY_OR_NULL_PEER, OWN}, {ANY_OR_NULL_PEER, ANY_TAG}};
    for (size_t round = 0; round < 2 * G_N_ELEMENTS(receives); round++) {
        int32_t source = receives[round / 2].source, tag = receives[round / 2].tag;
        for (guint i = 0; i < tallies->len; i++) {
            const tally_t *tally = tallies->pdata[i];
            balance_t *sending = balance_of(balances, tally);
            if (!sending->left[SENDS] || (tally->envelope.tag == UNSTATED_TAG) != round % 2)
                continue;
            balance_t *receiving = balance_at(balances, source == OWN ? tally->envelope.source : source,
                                              tally->envelope.destination, tag == OWN ? tally->tag : tag);
            int64_t pairs = MIN(sending->left[SENDS], receiving->left[RECEIVES]);
            sending->left[SENDS] -= pairs;
            receiving->left[RECEIVES] -= pairs;
        }
    }
}

/* What a balance has left over is taken from its sendRecv lines, and then from its others if `skips_others`. */
static void choose_kept(const GPtrArray *tallies, GHashTable *balances, bool skips_others)
{
    for (int unstated = 1; unstated >= 0; unstated--) {
        for (guint i = 0; i < tallies->len; i++) {
            tally_t *tally = tallies->pdata[i];
            balance_t *balance = balance_of(balances, tally);
            bool skips = unstated || skips_others || tally->envelope.source == ANY_OR_NULL_PEER;
            for (int side = 0; (tally->envelope.tag == UNSTATED_TAG) == unstated && side < SIDES; side++) {
                int64_t skipped = skips ? MIN(balance->left[side], tally->sides[side].count) : 0;
                balance->left[side] -= skipped;
                tally->sides[side].kept = tally->sides[side].count - skipped;
            }
        }
    }
}

static void warn_of_skipped(trace_t *trace)
{
    g_autofree char *unmatched_place = NULL, *mixed_place = NULL;
    int64_t unmatched = 0;
    for (guint i = 0; i < trace->messages->tallies->len; i++) {
        const tally_t *tally = trace->messages->tallies->pdata[i];
        bool may_be_null = tally->envelope.source == ANY_OR_NULL_PEER;
        char **place = may_be_null ? &mixed_place : &unmatched_place;
        for (int side = 0; side < SIDES; side++) {
            int64_t skipped = tally->sides[side].count - tally->sides[side].kept;
            unmatched += may_be_null ? 0 : skipped;
            if (skipped && (!may_be_null || tally->sides[side].kept) && !*place)
                *place = simgrid_place(trace, tally->sides[side].file, tally->sides[side].line);
        }
    }
    if (unmatched_place)
        g_ptr_array_add(trace->source.caveats,
                        g_strdup_printf("The time may be too short: the trace has no partner for %" PRId64 " of its "
                                        "sends and receives, such as at %s, so they are skipped. SMPI leaves out "
                                        "MPI_Cancel, and an MPI_Sendrecv that has MPI_PROC_NULL on one side.",
                                        unmatched, unmatched_place));
    if (mixed_place)
        g_ptr_array_add(trace->source.caveats,
                        g_strdup_printf("The trace does not say which receives were from MPI_ANY_SOURCE and which from "
                                        "MPI_PROC_NULL, such as at %s. The earlier ones get the messages.",
                                        mixed_place));
}

void simgrid_match_messages(const reader_t *reader)
{
    if (!reader->trace->messages)
        return;
    const GPtrArray *tallies = reader->trace->messages->tallies;
    choose_tags(tallies);
    g_autoptr(GHashTable) balances = simgrid_table_new();
    for (guint i = 0; i < tallies->len; i++)
        for (int side = 0; side < SIDES; side++)
            balance_of(balances, tallies->pdata[i])->left[side] += ((tally_t *)tallies->pdata[i])->sides[side].count;
    pair_off(tallies, balances);
    /* In a file by hand, a lone send or receive is more likely a mistake, which the deadlock will show. */
    choose_kept(tallies, balances,
                reader->simgrid.is_list || reader->simgrid.has_sendrecv || reader->simgrid.unawaited.count);
    warn_of_skipped(reader->trace);
}

/* A trace may loop, and then begins each tally anew. */
static bool settle_message(const struct messages *messages, int rank, command_t *command)
{
    tally_t *tally = tally_of(messages, rank, command);
    int side = side_of(command);
    command->tag = tally->tag;
    command->peer = command->peer == ANY_OR_NULL_PEER ? ANY_PEER : command->peer;
    /* Without their tags, two messages may change places. */
    if (side == RECEIVES && tally->tag == SHARED_TAG)
        command->bytes = MAX_COMMAND_BYTES;
    return tally->sides[side].seen++ % tally->sides[side].count < tally->sides[side].kept;
}

void simgrid_settle(trace_t *trace, int rank, order_t *order)
{
    command_t *command = &order->command;
    GArray **skipped = &trace->messages->skipped[rank];
    bool is_skipped = is_message(command) && !settle_message(trace->messages, rank, command);
    if (is_skipped && !*skipped)
        *skipped = bits_new();
    if (*skipped && command->kind == COMMAND_WAIT) {
        int64_t count = 0;
        for (int64_t i = 0; i < command->list_count; i++)
            if (!bits_has(*skipped, order->list[i]))
                order->list[count++] = order->list[i];
        command->list_count = count;
    } else if (*skipped && command->request != NO_REQUEST && command->kind != COMMAND_CANCEL) {
        bits_set(*skipped, command->request, is_skipped);
    }
    if (is_skipped)
        *command = (command_t){.kind = COMMAND_WAIT,
                               .call = command->call,
                               .flags = command->flags & FLAG_CONTINUED,
                               .site = command->site,
                               .compute = command->compute,
                               .request = NO_REQUEST};
}

void simgrid_free_messages(struct messages *messages)
{
    for (int rank = 0; rank < messages->ranks; rank++)
        g_clear_pointer(&messages->skipped[rank], g_array_unref);
    g_free(messages->skipped);
    g_ptr_array_unref(messages->tallies);
    g_hash_table_unref(messages->by_envelope);
    g_free(messages);
}

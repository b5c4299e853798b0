/* All busy hosts get the same rate, and so do all streams of a host. So one count of bytes tells how far every host has
 * come, and one for each host how far its streams have. A stream ends when its host's count reaches a mark that is
 * fixed at its start, and nothing has to be visited when rates change. */
#include "storage/storage.h"

#include <glib.h>

/* It is the first member of what a sequence holds. Equal marks keep the order in which they were set. */
typedef struct {
    double bytes;
    int64_t serial;
} mark_t;

typedef struct {
    mark_t end; /* on its host's `per_stream` */
    void *subject;
} stream_t;

/* A host that has streams. */
typedef struct {
    mark_t first_end; /* on the storage's `per_host` */
    int number;
    GSequence *streams;
    int stream_count;
    double per_stream, per_host; /* both counts when it last changed */
    GSequenceIter *place;
} client_t;

struct storage {
    double host_bandwidth, total_bandwidth;
    GHashTable *clients; /* by number */
    GSequence *by_first_end;
    double per_host, rate; /* the bytes that a host has moved if it was always busy, and how fast that grows */
    simtime_t updated, next_end;
    int64_t serial;
};

static void free_client(void *client)
{
    g_sequence_free(((client_t *)client)->streams);
    g_free(client);
}

storage_t *storage_new(double host_bandwidth, double total_bandwidth)
{
    storage_t *storage = g_new(storage_t, 1);
    *storage = (storage_t){.host_bandwidth = host_bandwidth > 0 ? host_bandwidth : G_MAXFLOAT,
                           .total_bandwidth = total_bandwidth > 0 ? total_bandwidth : G_MAXFLOAT,
                           .clients = g_hash_table_new_full(NULL, NULL, NULL, free_client),
                           .by_first_end = g_sequence_new(NULL),
                           .next_end = SIMTIME_NEVER};
    return storage;
}

void storage_free(storage_t *storage)
{
    g_sequence_free(storage->by_first_end);
    g_hash_table_unref(storage->clients);
    g_free(storage);
}

static int compare_marks(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    const mark_t *a = left, *b = right;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? -1 : 1;
    return (a->serial > b->serial) - (a->serial < b->serial);
}

static void *first_of(GSequence *sequence)
{
    return g_sequence_get(g_sequence_get_begin_iter(sequence));
}

static void plan_next_end(storage_t *storage)
{
    guint busy = g_hash_table_size(storage->clients);
    if (!busy) {
        storage->per_host = storage->rate = 0;
        storage->next_end = SIMTIME_NEVER;
        return;
    }
    const client_t *first = first_of(storage->by_first_end);
    storage->rate = MIN(storage->host_bandwidth, storage->total_bandwidth / busy);
    simtime_t left = simtime_from_seconds(MAX(0, first->first_end.bytes - storage->per_host) / storage->rate);
    /* A time that was cut to the limit must end the run, and not the stream. */
    storage->next_end = storage->updated + left + (left == SIMTIME_LIMIT);
}

/* After a change of its streams. */
static void settle(storage_t *storage, client_t *client)
{
    g_clear_pointer(&client->place, g_sequence_remove);
    if (client->stream_count) {
        const stream_t *first = first_of(client->streams);
        double left = (first->end.bytes - client->per_stream) * client->stream_count;
        client->per_host = storage->per_host;
        client->first_end = (mark_t){storage->per_host + MAX(0, left), first->end.serial};
        client->place = g_sequence_insert_sorted(storage->by_first_end, client, compare_marks, NULL);
    } else {
        g_hash_table_remove(storage->clients, GINT_TO_POINTER(client->number));
    }
    plan_next_end(storage);
}

void storage_start(storage_t *storage, simtime_t now, int host, int64_t bytes, void *subject)
{
    storage->per_host += storage->rate * simtime_to_seconds(now - storage->updated);
    storage->updated = now;
    client_t *client = g_hash_table_lookup(storage->clients, GINT_TO_POINTER(host));
    if (client) {
        client->per_stream += (storage->per_host - client->per_host) / client->stream_count;
    } else {
        client = g_new(client_t, 1);
        *client = (client_t){.number = host, .streams = g_sequence_new(g_free)};
        g_hash_table_insert(storage->clients, GINT_TO_POINTER(host), client);
    }
    stream_t *stream = g_new(stream_t, 1);
    *stream = (stream_t){{client->per_stream + (double)bytes, storage->serial++}, subject};
    g_sequence_insert_sorted(client->streams, stream, compare_marks, NULL);
    client->stream_count++;
    settle(storage, client);
}

simtime_t storage_next_end(const storage_t *storage)
{
    return storage->next_end;
}

/* The counts are set to the marks, so that rounding cannot leave a rest. */
void *storage_take_ended(storage_t *storage, simtime_t now)
{
    if (now < storage->next_end)
        return NULL;
    client_t *client = first_of(storage->by_first_end);
    const stream_t *stream = first_of(client->streams);
    void *subject = stream->subject;
    storage->per_host = MAX(storage->per_host, client->first_end.bytes);
    storage->updated = now;
    client->per_stream = MAX(client->per_stream, stream->end.bytes);
    g_sequence_remove(g_sequence_get_begin_iter(client->streams));
    client->stream_count--;
    settle(storage, client);
    return subject;
}

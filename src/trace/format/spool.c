#include "trace/format/spool.h"

#include "base/output.h"
#include "base/pool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum { LARGE_CHUNK = 4096, SMALL_CHUNK = 512, MOST_LARGE_CHUNKS = 16384 };

/* An entry follows its size, which is one byte, or this mark and a uint64_t. */
enum { LONG_ENTRY = 255 };

typedef struct {
    int64_t next; /* where the next chunk is in the file, or 0 */
    uint32_t used;
    uint8_t bytes[];
} chunk_t;

typedef struct {
    chunk_t *chunk;
    int64_t first, place;      /* in the file, of the first chunk and of this one; 0 while they have none */
    uint16_t cursor, readable; /* the second is its chunk's `used`, which spares a look at that */
    bool sealed;
} stream_t;

struct spool {
    int file;
    int64_t end;
    size_t chunk_size, capacity;
    stream_t *streams;
    pool_t chunks;
    uint8_t *scratch;
    size_t scratch_size;
};

bool spool_refuse_file(GError **error)
{
    return refuse(error, "cannot use a temporary file in %s: %s; set TMPDIR to another folder", g_get_tmp_dir(),
                  g_strerror(errno));
}

static bool refuse_memory(GError **error)
{
    return refuse(error, "there is not enough memory for the trace");
}

spool_t *spool_new(int streams, GError **error)
{
    spool_t *spool = g_new0(spool_t, 1);
    spool->chunk_size = streams <= MOST_LARGE_CHUNKS ? LARGE_CHUNK : SMALL_CHUNK;
    spool->chunks.object_size = spool->chunk_size;
    spool->capacity = spool->chunk_size - sizeof(chunk_t);
    spool->end = (int64_t)spool->chunk_size;
    spool->file = output_scratch();
    if ((spool->file >= 0 || spool_refuse_file(error)) &&
        ((spool->streams = g_try_new0(stream_t, streams)) || refuse_memory(error)))
        return spool;
    spool_free(spool);
    return NULL;
}

void spool_free(spool_t *spool)
{
    pool_clear(&spool->chunks);
    if (spool->file >= 0)
        close(spool->file);
    g_free(spool->streams);
    g_free(spool->scratch);
    g_free(spool);
}

static bool need_scratch(spool_t *spool, size_t size, GError **error)
{
    if (size <= spool->scratch_size)
        return true;
    g_free(spool->scratch);
    spool->scratch = g_try_malloc(size);
    spool->scratch_size = spool->scratch ? size : 0;
    return spool->scratch || refuse_memory(error);
}

static int64_t reserve(spool_t *spool)
{
    spool->end += (int64_t)spool->chunk_size;
    return spool->end - (int64_t)spool->chunk_size;
}

static bool store_chunk(spool_t *spool, stream_t *stream, bool is_last, GError **error)
{
    if (!stream->first)
        stream->first = stream->place = reserve(spool);
    stream->chunk->next = is_last ? 0 : reserve(spool);
    errno = ENOSPC; /* the cause of a short write */
    if (pwrite(spool->file, stream->chunk, spool->chunk_size, stream->place) != (ssize_t)spool->chunk_size)
        return spool_refuse_file(error);
    stream->place = stream->chunk->next;
    stream->chunk->used = 0;
    return true;
}

static bool load_chunk(spool_t *spool, stream_t *stream, int64_t place, GError **error)
{
    stream->cursor = 0;
    errno = EIO;
    if (pread(spool->file, stream->chunk, spool->chunk_size, place) != (ssize_t)spool->chunk_size)
        return spool_refuse_file(error);
    stream->readable = stream->chunk->used;
    return true;
}

static bool put(spool_t *spool, stream_t *stream, const uint8_t *bytes, size_t size, GError **error)
{
    chunk_t *chunk = stream->chunk;
    for (size_t piece; size; bytes += piece, size -= piece) {
        if (chunk->used == spool->capacity && !store_chunk(spool, stream, false, error))
            return false;
        piece = MIN(size, spool->capacity - chunk->used);
        memcpy(chunk->bytes + chunk->used, bytes, piece);
        chunk->used += piece;
    }
    return true;
}

static bool take(spool_t *spool, stream_t *stream, uint8_t *bytes, size_t size, GError **error)
{
    const chunk_t *chunk = stream->chunk;
    for (size_t piece; size; bytes += piece, size -= piece) {
        if (stream->cursor == chunk->used && !(chunk->next && load_chunk(spool, stream, chunk->next, error)))
            return false;
        piece = MIN(size, chunk->used - stream->cursor);
        memcpy(bytes, chunk->bytes + stream->cursor, piece);
        stream->cursor += piece;
    }
    return true;
}

bool spool_append(spool_t *spool, int number, const entry_t *entry, GError **error)
{
    stream_t *stream = &spool->streams[number];
    uint64_t size;
    if (!stream->chunk)
        stream->chunk = memset(pool_take(&spool->chunks), 0, spool->chunk_size);
    if (!need_scratch(spool, 1 + sizeof size + entry_bound(entry), error))
        return false;
    uint8_t *start = spool->scratch + 1 + sizeof size;
    size = entry_encode(entry, start);
    const uint8_t *end = start + size;
    if (size >= LONG_ENTRY)
        memcpy(start -= sizeof size, &size, sizeof size);
    *--start = MIN(size, LONG_ENTRY);
    return put(spool, stream, start, end - start, error);
}

bool spool_rewind(spool_t *spool, int number, GError **error)
{
    stream_t *stream = &spool->streams[number];
    stream->cursor = 0;
    stream->readable = stream->chunk ? stream->chunk->used : 0;
    if (!stream->first)
        return true;
    if (!stream->sealed && !store_chunk(spool, stream, true, error))
        return false;
    stream->sealed = true;
    return load_chunk(spool, stream, stream->first, error);
}

bool spool_next(spool_t *spool, int number, entry_t *entry_p, GError **error)
{
    stream_t *stream = &spool->streams[number];
    uint8_t mark;
    if (stream->cursor < stream->readable)
        mark = stream->chunk->bytes[stream->cursor++];
    else if (!stream->chunk || !take(spool, stream, &mark, 1, error))
        return false;
    uint64_t size = mark;
    if (mark == LONG_ENTRY && !take(spool, stream, (uint8_t *)&size, sizeof size, error))
        return false;
    const uint8_t *bytes = stream->chunk->bytes + stream->cursor;
    if (stream->cursor + size <= stream->readable)
        stream->cursor += size;
    else if (need_scratch(spool, size, error) && take(spool, stream, spool->scratch, size, error))
        bytes = spool->scratch;
    else
        return false;
    return entry_decode(bytes, size, entry_p) || refuse_memory(error);
}

void spool_prefetch(const spool_t *spool, int number)
{
    const stream_t *stream = &spool->streams[number];
    if (stream->chunk)
        __builtin_prefetch(stream->chunk->bytes + stream->cursor);
}

bool spool_visit(spool_t *spool, int stream, spool_visitor_t visit, void *context, GError **error)
{
    GError *cause = NULL;
    bool goes_on = spool_rewind(spool, stream, &cause);
    for (entry_t entry; goes_on && spool_next(spool, stream, &entry, &cause);) {
        void *list = (void *)entry.list;
        goes_on = visit(context, &entry, &cause);
        g_free(list);
    }
    if (cause)
        g_propagate_error(error, cause);
    return !cause;
}

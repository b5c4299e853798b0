/* A message is a row of numbers, and belongs to a lane with those that it resembles. Its record is the lane, a mask of
 * the numbers that differ from the lane's last row, and those changes. A change that was to be expected is written as
 * 0. Numbers take 7 bits a byte. */
#include "engine/backlog.h"

typedef enum { LANE_REQUESTS, LANE_ANSWERS, LANE_COUNT } lane_t;
enum { LANE_BITS = 1 };

/* Those that change most come first, so that the mask is short. */
enum {
    RANK,
    ARRIVED,
    UNDELAYED, /* when it would have arrived without its delays, which gives their `progress` */
    QUEUEING,
    TARGET_BUSY,
    NOT_SERVING, /* of a request: the time until it arrived in which its destination served nothing */
    VARIANT,
    LOCK,
    BYTES,
    STREAM,
    BEGAN,
    LATE,
    LATE_RANK,
    THREAD,
    SUBJECT,
    KIND,
    COLUMNS
};

/* In place of a lane and a mask: the address of a message follows. */
enum { WHOLE = 1 << (COLUMNS + LANE_BITS) };

typedef struct {
    uint64_t of[COLUMNS];
} row_t;

typedef struct block {
    struct block *next;
    uint8_t bytes[PACKED_BYTES - sizeof(struct block *)];
} block_t;

typedef struct {
    row_t last, changes; /* the latest of each column */
    int64_t slope; /* the change of UNDELAYED for each of RANK: a fan-out goes through the ranks at a steady pace */
} history_t;

typedef struct {
    block_t *block;
    size_t used;
    history_t lanes[LANE_COUNT];
} cursor_t;

typedef struct backlog {
    cursor_t reader, writer;
    pool_t *pool;
} backlog_t;

static inline void put_number(backlog_t *backlog, uint64_t number)
{
    cursor_t *writer = &backlog->writer;
    do {
        if (writer->used == sizeof writer->block->bytes) {
            writer->block = writer->block->next = pool_take(backlog->pool);
            writer->used = 0;
        }
        writer->block->bytes[writer->used++] = (number & 0x7f) | (number > 0x7f ? 0x80 : 0);
    } while (number >>= 7);
}

static inline uint64_t take_number(backlog_t *backlog)
{
    cursor_t *reader = &backlog->reader;
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
        if (reader->used == sizeof reader->block->bytes) {
            block_t *read = reader->block;
            reader->block = read->next;
            reader->used = 0;
            pool_give(backlog->pool, read);
            prefetch(reader->block, sizeof(block_t));
        }
        uint8_t byte = reader->block->bytes[reader->used++];
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
}

static inline uint64_t expected_change(const history_t *history, int column)
{
    return column == UNDELAYED ? history->changes.of[RANK] * history->slope : history->changes.of[column];
}

static inline void apply_change(history_t *history, int column, uint64_t change)
{
    int64_t ranks = (int64_t)history->changes.of[RANK];
    if (column == UNDELAYED && change != expected_change(history, column) && ranks && (int64_t)change % ranks == 0)
        history->slope = (int64_t)change / ranks;
    history->changes.of[column] = change;
    history->last.of[column] += change;
}

static void put_row(backlog_t *backlog, lane_t lane, const row_t *row)
{
    history_t *history = &backlog->writer.lanes[lane];
    unsigned mask = 0;
#pragma GCC unroll 16
    for (int column = 0; column < COLUMNS; column++)
        mask |= (unsigned)(row->of[column] != history->last.of[column]) << column;
    put_number(backlog, mask << LANE_BITS | lane);
    for (; mask; mask &= mask - 1) {
        int column = __builtin_ctz(mask);
        uint64_t change = row->of[column] - history->last.of[column];
        /* The sign goes in the lowest bit. */
        put_number(backlog, change == expected_change(history, column) ? 0 : change << 1 ^ -(change >> 63));
        apply_change(history, column, change);
    }
}

static const row_t *take_row(backlog_t *backlog, lane_t lane, uint64_t mask)
{
    history_t *history = &backlog->reader.lanes[lane];
    for (; mask; mask &= mask - 1) {
        int column = __builtin_ctzll(mask);
        uint64_t number = take_number(backlog);
        apply_change(history, column, number ? number >> 1 ^ -(number & 1) : expected_change(history, column));
    }
    return &history->last;
}

void backlog_add(actor_t *actor, message_t *message)
{
    backlog_t *backlog = actor->backlog;
    if (!backlog) {
        backlog = actor->backlog = g_new0(backlog_t, 1);
        backlog->pool = &actor->job->pools[POOL_PACKED];
        backlog->writer.block = backlog->reader.block = job_take(actor->job, POOL_PACKED, PACKED_BYTES);
    }
    if (!message->kind) {
        put_number(backlog, WHOLE);
        put_number(backlog, (uintptr_t)message);
        return;
    }
    const delays_t *delays = &message->delays;
    lane_t lane = message->answers ? LANE_ANSWERS : LANE_REQUESTS;
    row_t row = {{[ARRIVED] = message->arrived,
                  [UNDELAYED] = message->arrived - delays->queueing - delays->target_busy - delays->progress,
                  [TARGET_BUSY] = delays->target_busy,
                  [QUEUEING] = delays->queueing,
                  [NOT_SERVING] = message->answers ? 0 : message->arrived - message->served_before,
                  [THREAD] = message->thread,
                  [LOCK] = delays->lock,
                  [BYTES] = message->transfer.bytes,
                  [STREAM] = message->transfer.stream,
                  [BEGAN] = delays->began,
                  [LATE] = delays->late,
                  [LATE_RANK] = delays->late_rank,
                  [KIND] = (uintptr_t)message->kind}};
    message_gist_t gist = message->kind->dissolve(message);
    row.of[SUBJECT] = (uintptr_t)gist.subject;
    row.of[RANK] = gist.rank;
    row.of[VARIANT] = gist.variant;
    put_row(backlog, lane, &row);
}

static message_t *rebuild(const row_t *row)
{
    const int64_t *of = (const int64_t *)row->of;
    message_gist_t gist = {(void *)(uintptr_t)of[SUBJECT], (int)of[RANK], (int)of[VARIANT]};
    message_t *message = message_rebuild((const message_kind_t *)(uintptr_t)of[KIND], gist, (uint16_t)of[THREAD]);
    message->next = NULL;
    message->transfer.bytes = of[BYTES];
    message->transfer.stream = (stream_t)of[STREAM];
    message->arrived = of[ARRIVED];
    message->served_before = of[ARRIVED] - of[NOT_SERVING];
    message->delays = (delays_t){.began = of[BEGAN],
                                 .lock = of[LOCK],
                                 .progress = of[ARRIVED] - of[UNDELAYED] - of[TARGET_BUSY] - of[QUEUEING],
                                 .target_busy = of[TARGET_BUSY],
                                 .queueing = of[QUEUEING],
                                 .late = (wait_t)of[LATE],
                                 .late_rank = (int32_t)of[LATE_RANK]};
    return message;
}

void backlog_prepare_take(const actor_t *actor)
{
    const cursor_t *reader = &actor->backlog->reader;
    prefetch(reader, sizeof *reader);
    prefetch(reader->block->bytes + reader->used, 1);
    prefetch(actor->inbox_tail, sizeof(message_t));
}

message_t *backlog_take(actor_t *actor)
{
    backlog_t *backlog = actor->backlog;
    uint64_t head = take_number(backlog);
    lane_t lane = head & ((1 << LANE_BITS) - 1);
    message_t *message = head == WHOLE ? (message_t *)(uintptr_t)take_number(backlog)
                                       : rebuild(take_row(backlog, lane, head >> LANE_BITS));
    if (backlog->reader.block == backlog->writer.block && backlog->reader.used == backlog->writer.used) {
        pool_give(backlog->pool, backlog->reader.block);
        g_clear_pointer(&actor->backlog, g_free);
    }
    return message;
}

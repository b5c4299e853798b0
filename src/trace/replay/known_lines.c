#include "trace/replay/known_lines.h"

#include <glib.h>

enum { BUCKET_BITS = 14, SLOTS = 4096, LONGEST_TEXT = 80, LONGEST_LIST = 8 };

typedef struct {
    size_t length;
    char bytes[LONGEST_TEXT];
} text_t;

typedef struct {
    text_t text;
    entry_t entry;
    int64_t list[LONGEST_LIST];
} slot_t;

typedef struct {
    uint16_t check; /* further bits of the hash of the last text that was looked for here */
    uint16_t slot;  /* 0 for none */
} bucket_t;

/* A text gets a slot when it comes for the second time, so that lines that never return cost little. Slots are used in
 * turn, so a short trace touches few pages. */
struct known_lines {
    text_t wanted;
    bucket_t *vacancy; /* NULL, or where `wanted` may go */
    unsigned last_slot;
    bucket_t buckets[1 << BUCKET_BITS];
    slot_t slots[1 + SLOTS];
};

known_lines_t *known_lines_new(void)
{
    return g_new0(known_lines_t, 1);
}

static uint64_t mix(uint64_t hash, const char *bytes)
{
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return (hash >> 32 ^ hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
}

const entry_t *known_lines_find(known_lines_t *known, const char *text)
{
    size_t length = strlen(text), word = sizeof(uint64_t);
    known->vacancy = NULL;
    if (length < word || length > LONGEST_TEXT)
        return NULL;
    uint64_t hash = mix(0, text + length - word);
    for (size_t at = 0; at + word < length; at += word)
        hash = mix(hash, text + at);
    bucket_t *bucket = &known->buckets[hash >> (64 - BUCKET_BITS)];
    if (bucket->check != (uint16_t)(hash >> 32)) {
        bucket->check = (uint16_t)(hash >> 32);
        return NULL;
    }
    const slot_t *slot = &known->slots[bucket->slot];
    if (slot->text.length == length && memcmp(slot->text.bytes, text, length) == 0)
        return &slot->entry;
    known->vacancy = bucket;
    known->wanted.length = length;
    memcpy(known->wanted.bytes, text, length);
    return NULL;
}

void known_lines_offer(known_lines_t *known, const entry_t *entry)
{
    if (!known->vacancy || entry->command.list_count > LONGEST_LIST || entry->command.data_bytes)
        return;
    known->vacancy->slot = known->last_slot = known->last_slot % SLOTS + 1;
    slot_t *slot = &known->slots[known->last_slot];
    slot->text = known->wanted;
    slot->entry = *entry;
    slot->entry.list = slot->list;
    for (int64_t i = 0; i < entry->command.list_count; i++)
        slot->list[i] = entry->list[i];
}

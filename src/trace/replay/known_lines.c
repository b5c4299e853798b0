#include "trace/replay/known_lines.h"

#include <glib.h>

enum { BUCKET_BITS = 14, SLOTS = 4096, TEXT_WORDS = 10, LONGEST_LIST = 8 };

/* With NULs after it. */
typedef struct {
    uint64_t words[TEXT_WORDS];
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

const entry_t *known_lines_find(known_lines_t *known, const char *text)
{
    size_t length = strlen(text);
    known->vacancy = NULL;
    if (length == 0 || length > sizeof(text_t))
        return NULL;
    known->wanted = (text_t){0};
    memcpy(&known->wanted, text, length);
    uint64_t hash = 0;
    for (size_t word = 0; word * sizeof(uint64_t) < length; word++)
        hash = (hash >> 32 ^ hash ^ known->wanted.words[word]) * UINT64_C(0x9e3779b97f4a7c15);
    bucket_t *bucket = &known->buckets[hash >> (64 - BUCKET_BITS)];
    slot_t *slot = &known->slots[bucket->slot];
    if (bucket->check != (uint16_t)(hash >> 32))
        bucket->check = (uint16_t)(hash >> 32);
    else if (memcmp(&slot->text, &known->wanted, sizeof(text_t)) == 0)
        return &slot->entry;
    else
        known->vacancy = bucket;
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

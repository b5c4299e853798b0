#include "command/callers.h"

#include <string.h>

/* A caller is encoded as its kind, its position, its function and its file. Neighbours mostly share the file. */
enum { HEAD_BYTES = 1 + sizeof(uint64_t), HAS_SAME_FILE = 0x40 };

/* A slot has the verdict in place of the key's lowest bits. */
enum { VERDICT_MASK = 3, MOST_PROBES = 32 };

static uint64_t mix_text(uint64_t hash, const char *text)
{
    for (; *text; text++)
        hash = hash * 131 + (unsigned char)*text;
    return callers_mix(hash, 0);
}

uint64_t caller_key(const caller_t *caller)
{
    return callers_mix(mix_text(mix_text(caller->kind, caller->file), caller->function), caller->position);
}

size_t caller_bound(const caller_t *caller)
{
    return HEAD_BYTES + strlen(caller->function) + 1 + strlen(caller->file) + 1;
}

char *caller_encode(char *end, const caller_t *caller, const caller_t *previous)
{
    bool has_same_file = previous && strcmp(previous->file, caller->file) == 0;
    *end = (char)(caller->kind | (has_same_file ? HAS_SAME_FILE : 0));
    memcpy(end + 1, &caller->position, sizeof caller->position);
    end = stpcpy(end + HEAD_BYTES, caller->function) + 1;
    return has_same_file ? end : stpcpy(end, caller->file) + 1;
}

/* NULL if it has no end. */
static const char *take_text(const char **next_p, const char *end)
{
    const char *text = *next_p, *last = memchr(text, '\0', end - text);
    *next_p = last ? last + 1 : end;
    return last ? text : NULL;
}

int callers_decode(const char *list, size_t bytes, caller_t callers[MAX_CALLERS])
{
    int count = 0;
    for (const char *next = list, *end = list + bytes, *file = NULL; next < end; count++) {
        if (count == MAX_CALLERS || end - next < HEAD_BYTES)
            return 0;
        caller_t *caller = &callers[count];
        unsigned head = (unsigned char)*next;
        memcpy(&caller->position, next + 1, sizeof caller->position);
        next += HEAD_BYTES;
        caller->kind = head & ~HAS_SAME_FILE;
        caller->function = take_text(&next, end);
        caller->file = file = head & HAS_SAME_FILE ? file : take_text(&next, end);
        if (caller->kind >= CALLER_KIND_COUNT || !caller->function || !caller->file)
            return 0;
    }
    return count;
}

/* The key's slot or a free one, or -1. */
static int find_slot(const verdicts_t *verdicts, uint64_t key, uint64_t *held_p)
{
    for (int probe = 0; probe < MOST_PROBES; probe++) {
        int slot = (int)(((key >> 32) + probe) % VERDICT_SLOTS);
        *held_p = verdicts->slots[slot];
        if (!*held_p || (*held_p ^ key) <= VERDICT_MASK)
            return slot;
    }
    return -1;
}

void verdicts_add(verdicts_t *verdicts, uint64_t key, verdict_t verdict)
{
    uint64_t held;
    int slot = find_slot(verdicts, key, &held);
    if (slot >= 0)
        verdicts->slots[slot] = (key & ~(uint64_t)VERDICT_MASK) | verdict;
}

verdict_t verdicts_find(const verdicts_t *verdicts, uint64_t key)
{
    uint64_t held;
    return find_slot(verdicts, key, &held) < 0 ? VERDICT_NONE : held & VERDICT_MASK;
}

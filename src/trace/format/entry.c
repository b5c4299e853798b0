/* The kind, a mask of the fields that are not 0, those fields, the list and the text. Numbers take 7 bits a byte. */
#include "trace/format/entry.h"

#include <stdlib.h>
#include <string.h>

/* X(field, what is added to make its usual value 0). One member of each union stands for all. */
#define FIELDS(X) \
    X(command.call, 0) \
    X(line, 0) \
    X(command.site, 0) \
    X(command.peer, 0) \
    X(command.bytes, 0) \
    X(command.displacement, 0) \
    X(command.compute, 0) \
    X(command.object, 0) \
    X(command.flags, 0) \
    X(command.element, 0) \
    X(command.reduction, 0) \
    X(command.list_count, 0) \
    X(command.request, 1) \
    X(command.tag, 0) \
    X(command.polls, 0) \
    X(command.blocks, 0) \
    X(command.target_blocks, 0) \
    X(command.new_object, 0) \
    X(command.address, 0) \
    X(command.data_bytes, 0) \
    X(began, 0) \
    X(length, 0) \
    X(command.thread, 0)

enum { MASK_BYTES = 3, MOST_FIELDS = 8 * MASK_BYTES, MOST_NUMBER_BYTES = 10 };

/* The sign goes in the lowest bit, so that small negative numbers are short too. */
static uint8_t *put_number(uint8_t *next, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (number < 0 ? UINT64_MAX : 0);
    for (; bits >= 0x80; bits >>= 7)
        *next++ = (uint8_t)(bits | 0x80);
    *next = (uint8_t)bits;
    return next + 1;
}

typedef struct {
    const uint8_t *next, *end;
    bool damaged;
} input_t;

static inline int64_t take_number(input_t *input)
{
    uint64_t bits = 0;
    /* Most take one byte or two. Which it is cannot be foreseen, so this does not branch on it. */
    if (input->end - input->next >= 2 && (input->next[0] & input->next[1]) < 0x80) {
        uint64_t has_two = input->next[0] >> 7;
        bits = (input->next[0] & 0x7f) | ((uint64_t)input->next[1] << 7 & -has_two);
        input->next += 1 + has_two;
        return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    for (int shift = 0; input->next < input->end && shift < 64; shift += 7) {
        uint8_t byte = *input->next++;
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(bits >> 1 ^ -(bits & 1));
    }
    input->damaged = true;
    return 0;
}

size_t entry_bound(const entry_t *entry)
{
    return 1 + MASK_BYTES + (MOST_FIELDS + entry->command.list_count) * MOST_NUMBER_BYTES + entry->command.data_bytes;
}

size_t entry_encode(const entry_t *entry, uint8_t *bytes)
{
    uint8_t *next = bytes + 1 + MASK_BYTES;
    uint32_t mask = 0, bit = 1;
#define PUT_FIELD(field, shift) \
    if ((int64_t)entry->field + (shift)) { \
        next = put_number(next, (int64_t)entry->field + (shift)); \
        mask |= bit; \
    } \
    bit <<= 1;
    FIELDS(PUT_FIELD)
    bytes[0] = entry->command.kind;
    for (int i = 0; i < MASK_BYTES; i++)
        bytes[1 + i] = (uint8_t)(mask >> 8 * i);
    for (int64_t i = 0; i < entry->command.list_count; i++)
        next = put_number(next, entry->list[i]);
    if (entry->command.data_bytes)
        memcpy(next, entry->text, entry->command.data_bytes);
    return next + entry->command.data_bytes - bytes;
}

static inline void take_fields(input_t *input, uint32_t mask, entry_t *entry)
{
#define TAKE_FIELD(field, shift) \
    if (mask & 1) { \
        entry->field = (__typeof__(entry->field))((uint64_t)take_number(input) - (shift)); \
        if (mask == 1) \
            return; \
    } \
    mask >>= 1;
    FIELDS(TAKE_FIELD)
}

bool entry_decode(const uint8_t *bytes, size_t size, entry_t *entry_p)
{
    if (size < 1 + MASK_BYTES || bytes[0] >= ENTRY_KIND_COUNT)
        return false;
    input_t input = {bytes + 1 + MASK_BYTES, bytes + size, false};
    uint32_t mask = 0;
    for (int i = 0; i < MASK_BYTES; i++)
        mask |= (uint32_t)bytes[1 + i] << 8 * i;
    /* Field by field, since a copy of entry_of would wait for its own stores. */
    memset(entry_p, 0, sizeof *entry_p);
    entry_p->command.kind = bytes[0];
    entry_p->command.request = NO_REQUEST;
    take_fields(&input, mask, entry_p);

    int64_t count = entry_p->command.list_count, *list = NULL;
    if (count < 0 || count > input.end - input.next || (count && !(list = malloc(count * sizeof *list))))
        return false;
    for (int64_t i = 0; i < count; i++)
        list[i] = take_number(&input);
    if (input.damaged || entry_p->command.data_bytes != input.end - input.next) {
        free(list);
        return false;
    }
    entry_p->list = list;
    entry_p->text = (const char *)input.next;
    return true;
}

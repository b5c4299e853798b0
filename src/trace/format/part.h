/* One rank's part of a real run: the file FOLDER/RANK.part, which the recorder writes and `rmasim record` merges. It
 * has a head, and then entries, each after its size as a uint32_t. It is whole once it has a COMMAND_FINALIZE.
 *
 * A COMMAND_SITE numbers a site before its first use. An ENTRY_GAVE_UP ends a part that cannot be whole. */
#ifndef RMASIM_TRACE_FORMAT_PART_H
#define RMASIM_TRACE_FORMAT_PART_H

#include "command/calls.h"
#include "trace/format/entry.h"

#define PART_VARIABLE "RMASIM_PARTS"
#define PART_NAME "%s/%d.part"
/* Left by a rank that found its part taken. */
#define PART_CLASH "%s/clash"

typedef struct {
    char magic[16];
    uint64_t edition;
    int32_t rank, ranks;
} part_head_t;

static inline uint64_t part_mix(uint64_t edition, const char *name)
{
    for (; *name; name++)
        edition = edition * 131 + *name;
    return edition;
}

/* Entries hold numbers that change between releases, so the head says which it uses. */
static inline part_head_t part_head(int rank, int ranks)
{
    const uint64_t layout = 3; /* raise it when flags or the encoding change */
    part_head_t head = {"rmasim-part", layout << 24 | ENTRY_KIND_COUNT << 16 | ELEMENT_COUNT << 8 | REDUCE_COUNT, rank,
                        ranks};
    for (int kind = 0; kind < COMMAND_KIND_COUNT; kind++)
        head.edition = part_mix(head.edition, command_name(kind));
    for (int call = 0; call < CALL_COUNT; call++)
        head.edition = part_mix(head.edition, call_name(call));
    return head;
}

#endif

#include "carrier/fiber/variables.h"

enum { AS_LOADED = -1 };

/* Most are one of libc's variables, and not worth a call. */
static inline void move(char *to, const char *from, size_t bytes)
{
    if (bytes == sizeof(int64_t))
        memcpy(to, from, sizeof(int64_t));
    else if (bytes == sizeof(int32_t))
        memcpy(to, from, sizeof(int32_t));
    else
        memcpy(to, from, bytes);
}

static void store(const variables_t *variables, char *copy)
{
    for (const extent_t *extent = variables->extents; extent < variables->extents + variables->count; extent++) {
        move(copy, extent->start, extent->bytes);
        copy += extent->bytes;
    }
}

static void load(const variables_t *variables, const char *copy)
{
    for (const extent_t *extent = variables->extents; extent < variables->extents + variables->count; extent++) {
        move(extent->start, copy, extent->bytes);
        copy += extent->bytes;
    }
}

bool variables_init(variables_t *variables, const fiber_program_t *program, int ranks)
{
    *variables = (variables_t){program->variables, program->variable_count, .resident = AS_LOADED};
    for (int i = 0; i < variables->count; i++)
        variables->bytes += variables->extents[i].bytes;
    variables->copies = g_try_malloc_n((size_t)ranks + 1, variables->bytes);
    if (variables->copies)
        store(variables, variables_stored(variables, AS_LOADED));
    return variables->copies;
}

void variables_clear(variables_t *variables)
{
    if (variables->copies)
        load(variables, variables_stored(variables, AS_LOADED));
    g_clear_pointer(&variables->copies, g_free);
}

void variables_switch(variables_t *variables, int rank, bool is_new)
{
    if (variables->resident != AS_LOADED)
        store(variables, variables_stored(variables, variables->resident));
    load(variables, variables_stored(variables, is_new ? AS_LOADED : rank));
    variables->resident = rank;
}

/* Copies the first bytes of the piece, whose rank's bytes are at `place`, and takes them off it. */
static void copy_head(piece_t *piece, direction_t direction, char *place, uint64_t most)
{
    size_t bytes = MIN((uint64_t)piece->bytes, most);
    if (direction == TO_RANK)
        move(place, piece->own, bytes);
    else
        move(piece->own, place, bytes);
    *piece = (piece_t){piece->address + bytes, (char *)piece->own + bytes, piece->bytes - (int64_t)bytes};
}

void variables_copy(const variables_t *variables, int rank, direction_t direction, piece_t piece)
{
    char *stored = variables_stored(variables, rank);
    for (int i = 0; rank != variables->resident && i < variables->count && piece.bytes; i++) {
        uintptr_t start = (uintptr_t)variables->extents[i].start, bytes = variables->extents[i].bytes;
        if (piece.address < start)
            copy_head(&piece, direction, (char *)piece.address, start - piece.address);
        uint64_t offset = piece.address - start;
        if (piece.bytes && offset < bytes)
            copy_head(&piece, direction, stored + offset, bytes - offset);
        stored += bytes;
    }
    if (piece.bytes)
        copy_head(&piece, direction, (char *)piece.address, piece.bytes);
}

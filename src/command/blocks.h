/* How the `blocks` of a command are counted. A block is a contiguous piece of a buffer, and data of one block needs no
 * packing. */
#ifndef RMASIM_COMMAND_BLOCKS_H
#define RMASIM_COMMAND_BLOCKS_H

#include <stdbool.h>
#include <stdint.h>

/* Of `count` items that have `each`. If they `touch`, an item's last block and the next one's first are one. */
static inline int64_t blocks_of_items(int64_t count, int64_t each, bool touch)
{
    return count && each ? count * each - (touch ? count - 1 : 0) : 0;
}

/* Of an operation at its origin. Packing is charged once, for the more scattered of its two buffers. */
static inline int64_t blocks_at_origin(int64_t operand, int64_t result)
{
    return operand > result ? operand : result;
}

/* What one piece adds to a collective's blocks. A contiguous piece is sent from its place, and adds none. */
static inline int64_t blocks_to_pack(int64_t piece)
{
    return piece > 1 ? piece : 0;
}

#endif

/* Shows whether a buffer has changed, for a NOTE_CHANGED. */
#ifndef RMASIM_COMMAND_CHECKSUM_H
#define RMASIM_COMMAND_CHECKSUM_H

#include "command/callers.h"

#include <string.h>

/* Adds a block to the checksum of those before it, which is 0 at first. Sums keep up with the cache, and the second
 * tells where a word has changed. */
static inline uint64_t checksum_add(uint64_t checksum, const char *data, int64_t bytes)
{
    typedef uint64_t lanes_t __attribute__((vector_size(16)));
    lanes_t sums[2] = {0}, sums_of_sums[2] = {0}, words[2];
    bool is_long = bytes >= (int64_t)sizeof words;
    for (; bytes >= (int64_t)sizeof words; bytes -= sizeof words, data += sizeof words) {
        memcpy(words, data, sizeof words);
        sums_of_sums[0] += sums[0] += words[0] ^ words[0] >> 32;
        sums_of_sums[1] += sums[1] += words[1] ^ words[1] >> 32;
    }
    for (int lane = 0; is_long && lane < 4; lane++)
        checksum = callers_mix(callers_mix(checksum, sums[lane / 2][lane % 2]), sums_of_sums[lane / 2][lane % 2]);
    uint64_t word;
    for (; bytes >= (int64_t)sizeof word; bytes -= sizeof word, data += sizeof word) {
        memcpy(&word, data, sizeof word);
        checksum = callers_mix(checksum, word);
    }
    for (word = 0; bytes > 0; bytes--)
        word = word << 8 | (unsigned char)*data++;
    return callers_mix(checksum, word);
}

#endif

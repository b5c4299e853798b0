/* A set of small numbers, in a GArray of cleared bytes. */
#ifndef RMASIM_TRACE_FORMAT_BITS_H
#define RMASIM_TRACE_FORMAT_BITS_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

static inline GArray *bits_new(void)
{
    return g_array_new(FALSE, TRUE, 1);
}

static inline bool bits_has(const GArray *bits, int64_t index)
{
    return index / 8 < bits->len && (bits->data[index / 8] & 1 << index % 8);
}

static inline void bits_set(GArray *bits, int64_t index, bool value)
{
    g_array_set_size(bits, MAX(bits->len, index / 8 + 1));
    bits->data[index / 8] = (char)((bits->data[index / 8] & ~(1 << index % 8)) | value << index % 8);
}

#endif

/* The info hints of a window. The caller looks each key up in its own kind of info object:
 *
 *     for (int key = 0; key < HINT_KEY_COUNT; key++)
 *         hints_set(&hints, key, value_in(info, hints_key(key))); */
#ifndef RMASIM_COMMAND_HINTS_H
#define RMASIM_COMMAND_HINTS_H

#include <stdbool.h>
#include <stdint.h>

/* Keys are numbered in the order in which MPI_Win_get_info lists them. A value and its NUL fit in HINT_VALUE_BYTES. */
enum { HINT_KEY_COUNT = 8, HINT_VALUE_BYTES = 32 };

/* All 0 has every default. */
typedef struct {
    unsigned switches;  /* a bit for each hint of two values that is not at its default */
    unsigned unordered; /* a bit for each of rar, raw, war and waw that accumulate_ordering gives up */
} hints_t;

const char *hints_key(int key);

/* It ignores NULL, and a value that the key does not have. */
void hints_set(hints_t *hints, int key, const char *value);

/* Writes the value in force, and returns it. */
const char *hints_get(const hints_t *hints, int key, char value[HINT_VALUE_BYTES]);

/* The HINT_ flags for a command. */
uint32_t hints_flags(const hints_t *hints);

bool hints_forbid_locks(const hints_t *hints);

#endif

/* An entry is a command, or another step of a rank, as traces hold it. Its compact form in temporary files is no
 * promise: it changes with the commands. The recorder uses this too, so it needs libc alone. */
#ifndef RMASIM_TRACE_FORMAT_ENTRY_H
#define RMASIM_TRACE_FORMAT_ENTRY_H

#include "command/command.h"

/* Kinds besides those of commands. */
enum {
    ENTRY_FLOPS = COMMAND_KIND_COUNT, /* milliflops */
    ENTRY_SPIN,                       /* duration of a loop on the clock */
    ENTRY_TEST,                       /* request: one of SimGrid's tests, which do not say whether they succeeded */
    ENTRY_COMPLETION,                 /* request; peer, tag, bytes: its message, or FLAG_CANCELLED */
    ENTRY_GAVE_UP,                    /* text: why the recorder stopped */
    ENTRY_KIND_COUNT
};

/* command.data_bytes is the length of `text`, which has no NUL. */
typedef struct {
    command_t command;
    const int64_t *list;
    const char *text;
    int64_t line;
    simtime_t began, length;
} entry_t;

static inline entry_t entry_of(int kind)
{
    return (entry_t){.command = {.kind = kind, .request = NO_REQUEST}};
}

/* The most that entry_encode writes. */
size_t entry_bound(const entry_t *entry);

/* Returns how many bytes it wrote. */
size_t entry_encode(const entry_t *entry, uint8_t *bytes);

/* The list is for free(), and the text points into `bytes`. Fails on damaged bytes, and if memory is short. */
bool entry_decode(const uint8_t *bytes, size_t size, entry_t *entry_p);

#endif

/* The kinds of commands, and what commands.def says of each. Ask here, and never compare two kinds for their order. */
#ifndef RMASIM_COMMAND_KINDS_H
#define RMASIM_COMMAND_KINDS_H

#include "command/flags.h"

#include <stdbool.h>
#include <stdint.h>

typedef enum {
#define COMMAND(kind, family, fields, flags, traits) COMMAND_##kind,
#include "command/commands.def"
#undef COMMAND
    COMMAND_KIND_COUNT
} command_kind_t;

typedef enum {
    FAMILY_UNKNOWN,         /* of a number that is no command, such as a trace's own kinds */
    FAMILY_LOCAL,           /* the rank's start and end, its time and its memory */
    FAMILY_MESSAGE,         /* point-to-point */
    FAMILY_REQUEST,         /* on requests that other commands have started */
    FAMILY_COLLECTIVE,      /* barriers, and collectives that move data */
    FAMILY_COMMUNICATOR,    /* makes or frees one */
    FAMILY_WINDOW,          /* makes, changes or frees one */
    FAMILY_OPERATION,       /* one-sided: puts, gets and accumulates */
    FAMILY_SYNCHRONIZATION, /* of a window: epochs and flushes */
    FAMILY_FILE,            /* MPI-IO */
} command_family_t;

/* The members of command_t. Traits say what `object` and `new_object` are. */
enum {
    USES_REQUEST = 1 << 0, /* with one it returns at once and completes later; with NO_REQUEST it blocks as in MPI */
    USES_PEER = 1 << 1,
    USES_ROOT = 1 << 2,
    USES_TAG = 1 << 3,
    USES_KEY = 1 << 4,
    USES_LEVEL = 1 << 5,
    USES_EXIT_STATUS = 1 << 6,
    USES_FLAVOR = 1 << 7,
    USES_BYTES = 1 << 8,
    USES_BLOCKS = 1 << 9,
    USES_TARGET_BLOCKS = 1 << 10,
    USES_RESULT_BLOCKS = 1 << 11,
    USES_POLLS = 1 << 12,
    USES_DURATION = 1 << 13,
    USES_MESSAGE = 1 << 14,
    USES_SEND_COUNT = 1 << 15,
    USES_COLOR = 1 << 16,
    USES_UNIT = 1 << 17,
    USES_DISPLACEMENT = 1 << 18,
    USES_OFFSET = 1 << 19,
    USES_ADDRESS = 1 << 20,
    USES_NEW_SITE = 1 << 21,
    USES_REDUCTION = 1 << 22, /* and `element` */
    USES_LIST = 1 << 23,
    USES_DATA = 1 << 24,

    /* What messages, collectives and operations each have in common. */
    USES_ENVELOPE = USES_PEER | USES_TAG,
    USES_BUFFERS = USES_REQUEST | USES_BYTES | USES_BLOCKS | USES_RESULT_BLOCKS | USES_DATA | USES_ADDRESS,
    USES_FILE_DATA = USES_REQUEST | USES_BYTES | USES_BLOCKS,
    USES_ACCESS =
        USES_REQUEST | USES_PEER | USES_DISPLACEMENT | USES_BYTES | USES_BLOCKS | USES_TARGET_BLOCKS | USES_LIST
};

enum {
    TRAIT_ON_COMM = 1 << 0,        /* `object` is a communicator */
    TRAIT_ON_WINDOW = 1 << 1,      /* `object` is a window */
    TRAIT_CREATES_COMM = 1 << 2,   /* `new_object` is a communicator */
    TRAIT_CREATES_WINDOW = 1 << 3, /* `new_object` is a window */
    TRAIT_FREES = 1 << 4,          /* its `object` */
    TRAIT_REDUCES = 1 << 5,        /* a collective that combines the ranks' data */
    TRAIT_GIVES_ALL = 1 << 6,      /* a collective whose data has a piece for each rank */
    TRAIT_TAKES_ALL = 1 << 7,      /* a collective whose result has a piece from each rank */
    TRAIT_ACCUMULATES = 1 << 8,    /* an operation that is atomic for each element */
    TRAIT_FETCHES = 1 << 9,        /* an operation that brings the target's data back */
    TRAIT_ONE_ELEMENT = 1 << 10,   /* an operation on a single element */
    TRAIT_COMPLETES = 1 << 11,     /* the rank's operations on the window, at `peer` if it uses one */
    TRAIT_PASSIVE = 1 << 12,       /* a synchronization in which the target makes no call */
    TRAIT_PASSES_TIME = 1 << 13,   /* and does nothing else */
    TRAIT_ANY_TIME = 1 << 14,      /* it may come before MPI_Init and after MPI_Finalize */
    TRAIT_HOUSEKEEPING = 1 << 15,  /* between a rank and its source: the engine never sees it, and it takes no time */
    TRAIT_ALL_MEMBERS = 1 << 20,   /* a command on a file that is collective */
    TRAIT_READS_FILE = 1 << 21,
    TRAIT_WRITES_FILE = 1 << 22,

    TRAIT_MOVES_FILE_DATA = TRAIT_READS_FILE | TRAIT_WRITES_FILE,
    TRAIT_CREATES = TRAIT_CREATES_COMM | TRAIT_CREATES_WINDOW
};

typedef struct {
    command_family_t family;
    uint32_t fields, flags, traits;
} command_row_t;

/* The functions below take any number. One that is no kind has no name, field, flag or trait. */
static inline bool command_is_known(unsigned kind)
{
    return kind < COMMAND_KIND_COUNT;
}

static inline const command_row_t *command_row(unsigned kind)
{
    static const command_row_t rows[COMMAND_KIND_COUNT + 1] = {
#define COMMAND(kind, family, fields, flags, traits) {FAMILY_##family, fields, flags, traits},
#include "command/commands.def"
#undef COMMAND
    };
    return &rows[command_is_known(kind) ? kind : COMMAND_KIND_COUNT];
}

/* "PUT" for COMMAND_PUT. */
static inline const char *command_name(unsigned kind)
{
    static const char names[COMMAND_KIND_COUNT + 1][24] = {
#define COMMAND(kind, family, fields, flags, traits) #kind,
#include "command/commands.def"
#undef COMMAND
    };
    return names[command_is_known(kind) ? kind : COMMAND_KIND_COUNT];
}

static inline command_family_t command_family(unsigned kind)
{
    return command_row(kind)->family;
}

static inline uint32_t command_flags(unsigned kind)
{
    return command_row(kind)->flags;
}

/* Whether it uses any of these fields. */
static inline bool command_uses(unsigned kind, uint32_t fields)
{
    return command_row(kind)->fields & fields;
}

/* Whether it has any of these traits. */
static inline bool command_has(unsigned kind, uint32_t traits)
{
    return command_row(kind)->traits & traits;
}

static inline bool command_is_operation(unsigned kind)
{
    return command_family(kind) == FAMILY_OPERATION;
}

static inline bool command_has_root(unsigned kind)
{
    return command_uses(kind, USES_ROOT);
}

static inline bool command_reduces(unsigned kind)
{
    return command_has(kind, TRAIT_REDUCES);
}

#endif

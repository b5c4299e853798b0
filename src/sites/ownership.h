/* Tells the user's code from a library's. docs/call-paths.md has the rules. */
#ifndef RMASIM_SITES_OWNERSHIP_H
#define RMASIM_SITES_OWNERSHIP_H

#include "base/call_path.h"
#include "command/callers.h"

/* What the user has said. All 0 is nothing. */
typedef struct {
    char **user, **library; /* shell patterns */
    GHashTable *matched;    /* those that have fitted a frame */
} code_patterns_t;

/* Prints a line for each pattern that has fitted no frame. */
void code_patterns_warn(const code_patterns_t *patterns);

void code_patterns_clear(code_patterns_t *patterns);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(code_patterns_t, code_patterns_clear)

typedef enum {
    FILE_IS_SHOWN,
    FILE_IS_HIDDEN, /* it only passes calls on, as a language's bindings do */
    FILE_ENDS_PATHS /* it starts programs and threads */
} file_role_t;

/* By its name, for the file of that caller. */
file_role_t ownership_of_file(const caller_t *caller);

/* Whether the user has said that this file is theirs, which shows one that would be hidden. */
bool ownership_claims_file(code_patterns_t *patterns, const caller_t *caller);

typedef struct {
    const caller_t *caller;
    const frame_t *frame;
    const char *source; /* the whole path, or NULL */
    bool main_has_lines;
} evidence_t;

/* A frame of a stripped program may be anyone's. */
typedef enum { OWNER_LIBRARY, OWNER_USER, OWNER_UNKNOWN } owner_t;

owner_t ownership_of_frame(code_patterns_t *patterns, const evidence_t *evidence);

#endif

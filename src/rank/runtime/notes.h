/* The rank's end of command/notes.h. Without --races there is no notes_t, and nothing here does anything. */
#ifndef RMASIM_RANK_RUNTIME_NOTES_H
#define RMASIM_RANK_RUNTIME_NOTES_H

#include "command/command.h"
#include "command/notes.h"

#include <stddef.h>

typedef struct notes notes_t;

/* Why the accesses to some memory matter. */
typedef enum {
    WATCHED_NOT,
    WATCHED_FOR_NOW, /* it may be the buffer of a pending operation, or soon become that of another thread's */
    WATCHED_AS_WINDOW
} watched_t;

/* For MPI_Init, before its command and after it; and for MPI_Finalize. */
void notes_open(void);
void notes_warn_of_sanitizer(void);
void notes_close(void);

bool notes_are_wanted(void);

/* After this thread's loads and stores so far. */
void notes_add(note_t note);

/* For the command that is about to be sent. The layout is copied. */
void notes_stage(note_t note, const void *layout);

/* As the command enters the queue; or as it turns out that the engine has given it already. */
void notes_mark(const command_t *command);
void notes_skip(void);

/* For MPI_Win_sync. */
void notes_sync(void);

/* Memory that a window exposes, from now on or no longer. Windows may overlap. */
void notes_expose(uintptr_t address, int64_t bytes);
void notes_conceal(uintptr_t address, int64_t bytes);

/* Operations with a buffer that is still in use. */
void notes_count_pending(int change);

watched_t notes_watch(uintptr_t address, int64_t bytes);

/* Before memory is given back, by the call that returns there, or with NULL by the current MPI call. */
void notes_free(const void *memory, size_t bytes, const void *caller);

/* While it stays the same, no watched memory has gone. */
uint64_t notes_frees(void);

/* What the stand-in for ThreadSanitizer's library, and libraces.so, may call from any thread. */
typedef struct {
    void (*add)(note_t note, const void *extra);
    /* Gives a key for these return addresses, innermost first, and tells the engine of it. */
    uint64_t (*add_site)(const uintptr_t *frames, int count);
    watched_t (*watch)(uintptr_t address, int64_t bytes);
    /* Whether it is the MPI library that works on the object. */
    bool (*is_library)(const void *object);
    void (*free)(const void *memory, size_t bytes, const void *caller);
    /* Before the rank dies: returns once the engine has its commands and notes. */
    void (*hand_in)(void *return_address);
    int64_t (*real_ns)(void);
} note_taker_t;

extern const note_taker_t rmasim_note_taker;

/* What that stand-in offers in turn. The last three are about the calling thread. */
typedef struct {
    unsigned (*start)(const note_taker_t *taker); /* returns PROGRAM_ bits */
    bool (*flush)(void);                          /* false if the thread is in the stand-in already */
    void (*follow_command)(command_kind_t kind);
    void (*follow_sync)(void);
} sanitizer_t;

extern const sanitizer_t rmasim_sanitizer;

#endif

/* What a live rank tells the race check beside its commands: its buffers, its loads and stores, and how its threads
 * meet. There are notes only under --races.
 *
 * Notes take no room in the queue and never stop the rank, so they change no time. The rank appends them to a journal
 * on its own heap, and the engine copies what is new. A NOTE_COMMAND marks the place of each command among them. */
#ifndef RMASIM_COMMAND_NOTES_H
#define RMASIM_COMMAND_NOTES_H

#include <stdatomic.h>
#include <stdint.h>

/* Byte number n of the journal is at `origin` + n, until it has been taken. */
typedef struct {
    _Atomic uint64_t origin;
    _Atomic int64_t written, taken;
} journal_t;

typedef enum {
    NOTE_PROGRAM, /* detail: PROGRAM_ bits */
    NOTE_COMMAND, /* detail: 1 if it only passes time */
    NOTE_BUFFER,  /* of the next command. detail: buffer_role_t; key: its operation's slot; address, bytes; extra: a
                     layout */
    NOTE_CHANGED, /* a pending operation's buffer is not as it was. detail and key: likewise; address: its checksum */
    NOTE_REQUEST, /* key: a request that the program has found complete */
    NOTE_FLUSH,   /* key: a window, whose operations other threads have completed */
    NOTE_WINDOW,  /* key: a window; detail: hints_t.unordered; address, bytes: the memory that MPI has mapped for it */
    NOTE_SITE,    /* key: a new site; extra: `bytes` of its callers, as in callers.h */
    NOTE_POLLING, /* key: a site, which polls if it is on the line of the site in `address` */
    NOTE_ACCESS,  /* key: a site; detail: touch_t and TOUCH_ bits; size; address, bytes; extra: note_repeats_t */
    NOTE_THREAD,  /* key: who makes the next notes, or 0 for the first thread */
    NOTE_RELEASE, /* address: an object, such as a mutex, by which threads order their work */
    NOTE_ACQUIRE,
    NOTE_STRANGER, /* nobody has seen this thread being made */
    NOTE_IDLE,     /* the thread does nothing more before it has acquired something */
    NOTE_LOSS      /* the journal was full, and notes were left out */
} note_kind_t;

enum { PROGRAM_IS_INSTRUMENTED = 1 << 0, PROGRAM_CALLS_SYNC = 1 << 1, PROGRAM_HIDES_THREADS = 1 << 2 };

typedef enum { BUFFER_READ, BUFFER_COMPARED, BUFFER_WRITTEN, BUFFER_ROLES } buffer_role_t;

typedef enum { TOUCH_LOAD, TOUCH_STORE, TOUCH_ATOMIC_LOAD, TOUCH_ATOMIC_STORE, TOUCH_FREE, TOUCH_KINDS } touch_t;
enum { TOUCH_IN_WINDOW = 1 << 7 };

/* A flag is at most this large. */
enum { WORD_BYTES_AT_MOST = 8 };
enum { MAX_NOTED_FRAMES = 12 };

/* `extra_bytes` follow it, which are a multiple of 8. */
typedef struct {
    uint8_t kind, detail;
    uint16_t size; /* of each load or store, or 0 for a function such as memcpy */
    uint32_t extra_bytes;
    uint64_t key, address;
    int64_t bytes;
} note_t;

typedef struct {
    int64_t stride, count;
    int64_t real_ns; /* after the accesses. It orders those of ranks that share memory */
} note_repeats_t;

#endif

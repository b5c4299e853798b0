/* A stand-in for ThreadSanitizer's library. A program that was built with -fsanitize=thread calls it before each load
 * and store, and it replaces the functions by which threads meet. Under --races it turns those into notes. Otherwise it
 * only passes calls on.
 *
 * Such a program's ranks are processes, so this library may have static variables. A loop that spins must leave all of
 * them as they were, or the engine would not see that it spins. */
#ifndef RMASIM_RANK_SANITIZER_THREAD_H
#define RMASIM_RANK_SANITIZER_THREAD_H

#include "rank/runtime/notes.h"
#include "rank/runtime/replacement.h"

#include <string.h>

#define CALLER ((uintptr_t)__builtin_return_address(0))
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/* Declares and begins a function that no header has. */
#define HOOK(type, name, ...) \
    REPLACEMENT type name(__VA_ARGS__); \
    type name(__VA_ARGS__)

enum { KEPT_FRAMES = 256, ACQUIRED_SLOTS = 64 };

typedef struct {
    uintptr_t return_address;
    uint64_t context; /* of the caller */
} frame_t;

typedef struct {
    bool is_busy; /* in this library, whose own accesses do not count */
    bool has_news, has_fenced;
    uint64_t context; /* a hash of the frames */
    int depth;
    struct accesses *accesses;
    const void *last_released;
    struct {
        const void *object;
        uint32_t version;
    } acquired[ACQUIRED_SLOTS];
    frame_t frames[KEPT_FRAMES];
} thread_t;

/* NULL unless races are looked for. */
extern __attribute__((visibility("hidden"))) const note_taker_t *taker;
extern __attribute__((visibility("hidden"))) THREAD_LOCAL thread_t *self;

/* `origin` is what the thread's maker has released, or NULL if that is not known. */
thread_t *thread_adopt(const void *origin);

/* NULL if nothing is to be noted now. */
static inline thread_t *thread_current(void)
{
    thread_t *thread = self || !taker ? self : thread_adopt(NULL);
    return thread && !thread->is_busy ? thread : NULL;
}

/* What a thread has done before it releases an object comes before what another does after acquiring it. An object is
 * only an address. Call them before and after the real thing. */
void thread_release(const void *object);
void thread_acquire(const void *object);

/* See NOTE_IDLE. */
void thread_rest(void);

/* The program has no way to go on without the memory. */
void *checked(void *memory);

/* As LIBC, for a function of which there are several versions. */
#define VERSIONED(name, version) \
    ({ \
        static __typeof__(name) *hidden; \
        hidden ? hidden : (hidden = (__typeof__(name) *)find_hidden(#name, version)); \
    })

void *find_hidden(const char *name, const char *version);

#endif

#include "rank/sanitizer/thread.h"

#include "rank/sanitizer/accesses.h"
#include "rank/sanitizer/loops.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { VERSION_BITS = 12 };

const note_taker_t *taker;
THREAD_LOCAL thread_t *self;

static pthread_key_t ending;

/* Count the releases of all objects with one hash. While that stands still, to acquire again teaches nothing. */
static _Atomic uint32_t versions[1 << VERSION_BITS];

/* A thread is this while it is being set up, and when it is over. */
static thread_t nobody = {.is_busy = true};

void *checked(void *memory)
{
    if (!memory) {
        fputs("rmasim: the race check is out of memory\n", stderr);
        abort();
    }
    return memory;
}

/* The libraries of OpenMP and C++ are not among the next if only a plugin needs them. */
void *find_hidden(const char *name, const char *version)
{
    void *hidden = version ? dlvsym(RTLD_NEXT, name, version) : NULL;
    hidden = hidden ? hidden : dlsym(RTLD_NEXT, name);
    const char *library = strstr(name, "__cxa_") ? "libstdc++.so.6" : "libgomp.so.1";
    return hidden ? hidden : dlsym(dlopen(library, RTLD_LAZY), name);
}

static size_t hash_of(const void *object)
{
    return (uintptr_t)object * UINT64_C(0x9e3779b97f4a7c15) >> (64 - VERSION_BITS);
}

void thread_release(const void *object)
{
    thread_t *thread = thread_current();
    if (!thread)
        return;
    accesses_flush(thread);
    if (!thread->has_news && thread->last_released == object)
        return;
    taker->add((note_t){NOTE_RELEASE, .address = (uintptr_t)object}, NULL);
    thread->has_news = false;
    thread->last_released = object;
    size_t hash = hash_of(object);
    uint32_t version = versions[hash]++;
    __auto_type known = &thread->acquired[hash % ACQUIRED_SLOTS];
    if (known->object == object && known->version == version)
        known->version++;
}

void thread_acquire(const void *object)
{
    size_t hash = hash_of(object);
    uint32_t version = versions[hash];
    thread_t *thread = version ? thread_current() : NULL;
    __auto_type known = thread ? &thread->acquired[hash % ACQUIRED_SLOTS] : NULL;
    if (!known || (known->object == object && known->version == version))
        return;
    known->object = object;
    known->version = version;
    accesses_flush(thread);
    taker->add((note_t){NOTE_ACQUIRE, .address = (uintptr_t)object}, NULL);
    thread->has_news = true;
}

void thread_rest(void)
{
    thread_t *thread = thread_current();
    if (!thread)
        return;
    accesses_flush(thread);
    taker->add((note_t){.kind = NOTE_IDLE}, NULL);
}

static void end_thread(void *argument)
{
    thread_t *thread = argument;
    thread_release((void *)pthread_self());
    thread_rest();
    self = &nobody;
    accesses_free(thread->accesses);
    free(thread);
}

thread_t *thread_adopt(const void *origin)
{
    self = &nobody;
    thread_t *thread = checked(calloc(1, sizeof *thread));
    thread->accesses = accesses_new();
    thread->has_news = true;
    pthread_setspecific(ending, thread);
    taker->add((note_t){origin ? NOTE_ACQUIRE : NOTE_STRANGER, .address = (uintptr_t)origin}, NULL);
    return self = thread;
}

static unsigned start(const note_taker_t *given)
{
    /* Nothing here sees how the threads of LLVM's and Intel's OpenMP meet. */
    if (dlsym(RTLD_DEFAULT, "__kmpc_fork_call"))
        return PROGRAM_HIDES_THREADS;
    pthread_key_create(&ending, end_thread);
    loops_open();
    taker = given;
    return PROGRAM_IS_INSTRUMENTED;
}

static bool flush(void)
{
    thread_t *thread = thread_current();
    if (!thread)
        return false;
    accesses_flush(thread);
    return thread->has_news = true;
}

static void follow_command(command_kind_t kind)
{
    if (flush())
        accesses_follow_command(self, kind);
}

static void follow_sync(void)
{
    if (!thread_current())
        return;
    self->has_fenced = true;
    accesses_follow_sync(self);
}

REPLACEMENT const sanitizer_t rmasim_sanitizer = {start, flush, follow_command, follow_sync};

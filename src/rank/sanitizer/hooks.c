/* What the compiler calls for plain loads and stores, and libc's functions that it leaves to this library. */
#include "rank/sanitizer/accesses.h"

#include "command/callers.h"

#include <string.h>

HOOK(void, __tsan_init, void)
{
}

HOOK(void, __tsan_func_entry, void *return_address)
{
    thread_t *thread = thread_current();
    if (!thread || thread->depth++ >= KEPT_FRAMES)
        return;
    thread->frames[thread->depth - 1] = (frame_t){(uintptr_t)return_address, thread->context};
    thread->context = callers_mix(thread->context, (uintptr_t)return_address);
}

/* Functions that were entered before MPI_Init have no frame here. */
HOOK(void, __tsan_func_exit, void)
{
    thread_t *thread = thread_current();
    if (thread && thread->depth > 0 && --thread->depth < KEPT_FRAMES)
        thread->context = thread->frames[thread->depth].context;
}

#define ACCESS(name, touch, size) \
    HOOK(void, __tsan_##name##size, void *memory) \
    { \
        accesses_add(CALLER, memory, size, touch, size); \
    }

#define ACCESSES(form, size) ACCESS(form##read, TOUCH_LOAD, size) ACCESS(form##write, TOUCH_STORE, size)
#define SIZES(form) ACCESSES(form, 1) ACCESSES(form, 2) ACCESSES(form, 4) ACCESSES(form, 8) ACCESSES(form, 16)

SIZES()
SIZES(unaligned_)
SIZES(volatile_)
SIZES(unaligned_volatile_)

/* A packed field or a short memcpy is such a range, and may be a flag. */
static unsigned size_of_range(size_t bytes)
{
    return bytes <= WORD_BYTES_AT_MOST ? bytes : 0;
}

HOOK(void, __tsan_read_range, void *memory, size_t bytes)
{
    accesses_add(CALLER, memory, bytes, TOUCH_LOAD, size_of_range(bytes));
}

HOOK(void, __tsan_write_range, void *memory, size_t bytes)
{
    accesses_add(CALLER, memory, bytes, TOUCH_STORE, size_of_range(bytes));
}

HOOK(void, __tsan_vptr_read, void **pointer)
{
    accesses_add(CALLER, pointer, sizeof *pointer, TOUCH_LOAD, sizeof *pointer);
}

HOOK(void, __tsan_vptr_update, void **pointer, void *value)
{
    if (*pointer != value)
        accesses_add(CALLER, pointer, sizeof *pointer, TOUCH_STORE, sizeof *pointer);
}

/* The annotations of sanitizer/tsan_interface.h. Those that order nothing are only there to be found. */
#define ANNOTATION(name, statement) \
    HOOK(void, name, void *object __attribute__((unused))) \
    { \
        statement; \
    }

ANNOTATION(__tsan_acquire, thread_acquire(object))
ANNOTATION(__tsan_release, thread_release(object))
ANNOTATION(__tsan_mutex_post_lock, thread_acquire(object))
ANNOTATION(__tsan_mutex_pre_unlock, thread_release(object))
ANNOTATION(__tsan_mutex_create, )
ANNOTATION(__tsan_mutex_destroy, )
ANNOTATION(__tsan_mutex_pre_lock, )
ANNOTATION(__tsan_mutex_post_unlock, )
ANNOTATION(__tsan_mutex_pre_signal, )
ANNOTATION(__tsan_mutex_post_signal, )
ANNOTATION(__tsan_ignore_thread_begin, )
ANNOTATION(__tsan_ignore_thread_end, )

static bool counts(void)
{
    return taker && !(self && self->is_busy) && !taker->is_library(NULL);
}

/* Either may be NULL. */
static void add(uintptr_t pc, const void *written, const void *read, size_t bytes)
{
    if (read)
        accesses_add(pc, read, bytes, TOUCH_LOAD, 0);
    if (written)
        accesses_add(pc, written, bytes, TOUCH_STORE, 0);
}

/* Fortified programs call these. */
void *__memcpy_chk(void *to, const void *from, size_t bytes, size_t room);
void *__memmove_chk(void *to, const void *from, size_t bytes, size_t room);
void *__memset_chk(void *to, int value, size_t bytes, size_t room);

/* Clang calls these. */
void *__tsan_memcpy(void *to, const void *from, size_t bytes);
void *__tsan_memmove(void *to, const void *from, size_t bytes);
void *__tsan_memset(void *to, int value, size_t bytes);

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are lists */
#define FUNCTION(type, name, plain, parameters, arguments, accesses) \
    REPLACEMENT type(name) parameters \
    { \
        if (counts()) \
            accesses; \
        return LIBC(plain) arguments; \
    }

#define COPY(name, plain) \
    FUNCTION(void *, name, plain, (void *to, const void *from, size_t bytes), (to, from, bytes), \
             add(CALLER, to, from, bytes))
#define CHECKED_COPY(name) \
    FUNCTION(void *, name, name, (void *to, const void *from, size_t bytes, size_t room), (to, from, bytes, room), \
             add(CALLER, to, from, bytes))
#define FILL(name) \
    FUNCTION(void *, name, memset, (void *to, int value, size_t bytes), (to, value, bytes), \
             add(CALLER, to, NULL, bytes))
/* NOLINTEND(bugprone-macro-parentheses) */

COPY(memcpy, memmove)
COPY(memmove, memmove)
COPY(__tsan_memcpy, memmove)
COPY(__tsan_memmove, memmove)
CHECKED_COPY(__memcpy_chk)
CHECKED_COPY(__memmove_chk)
FILL(memset)
FILL(__tsan_memset)
FUNCTION(void *, __memset_chk, __memset_chk, (void *to, int value, size_t bytes, size_t room), (to, value, bytes, room),
         add(CALLER, to, NULL, bytes))
FUNCTION(int, memcmp, memcmp, (const void *one, const void *other, size_t bytes), (one, other, bytes),
         (add(CALLER, NULL, one, bytes), add(CALLER, NULL, other, bytes)))
FUNCTION(size_t, strlen, strlen, (const char *text), (text), add(CALLER, NULL, text, LIBC(strlen)(text) + 1))
FUNCTION(char *, strcpy, strcpy, (char *to, const char *from), (to, from),
         add(CALLER, to, from, LIBC(strlen)(from) + 1))

/* The compiler leaves C's and OpenMP's atomic operations to these functions. All are made sequentially consistent.
 *
 * Every load acquires, since a fence may follow it. A relaxed store releases only in a thread that has used a fence. */
#include "rank/sanitizer/accesses.h"

#include <sys/single_threaded.h>

typedef uint8_t value8_t;
typedef uint16_t value16_t;
typedef uint32_t value32_t;
typedef uint64_t value64_t;
typedef unsigned __int128 value128_t;

/* The compiler may add hints above these bits. */
enum { ORDER_BITS = 0xff };

static void before_store(uintptr_t pc, const volatile void *object, unsigned size, int order)
{
    const thread_t *thread = thread_current();
    if (!thread)
        return;
    if ((order & ORDER_BITS) < __ATOMIC_RELEASE && !thread->has_fenced) {
        accesses_add(pc, object, size, TOUCH_ATOMIC_STORE, size);
        return;
    }
    accesses_add_signal(pc, object, size);
    if (!__libc_single_threaded)
        thread_release((const void *)object);
}

static void after_load(uintptr_t pc, const volatile void *object, unsigned size)
{
    if (!__libc_single_threaded)
        thread_acquire((const void *)object);
    accesses_add(pc, object, size, TOUCH_ATOMIC_LOAD, size);
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and expressions on the macro's own names */
#define NATIVE(bits) \
    static value##bits##_t load##bits(const volatile value##bits##_t *object) \
    { \
        return __atomic_load_n(object, __ATOMIC_SEQ_CST); \
    } \
    static value##bits##_t swap##bits(volatile value##bits##_t *object, value##bits##_t expected, \
                                      value##bits##_t value) \
    { \
        return __sync_val_compare_and_swap(object, expected, value); \
    }

/* NOLINTBEGIN(readability-non-const-parameter): the builtin writes there */
NATIVE(8)
NATIVE(16)
NATIVE(32)
NATIVE(64)
/* NOLINTEND(readability-non-const-parameter) */

/* As in ThreadSanitizer's own library, these are atomic among threads alone. */
static value128_t swap128(volatile value128_t *object, value128_t expected, value128_t value)
{
    static atomic_flag is_locked = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_locked))
        ;
    value128_t old = *object;
    if (old == expected && old != value)
        *object = value;
    atomic_flag_clear(&is_locked);
    return old;
}

static value128_t load128(const volatile value128_t *object)
{
    return swap128((volatile value128_t *)object, 0, 0);
}

/* To store what is there already is no signal, so a lock that spins on an exchange makes no notes. */
#define UPDATE(bits, name, next) \
    HOOK(value##bits##_t, __tsan_atomic##bits##_##name, volatile value##bits##_t *object, value##bits##_t value, \
         int order) \
    { \
        for (value##bits##_t old = load##bits(object), expected;;) { \
            if ((value##bits##_t)(next) != old) \
                before_store(CALLER, object, sizeof old, order); \
            expected = old; \
            if ((old = swap##bits(object, old, next)) != expected) \
                continue; \
            after_load(CALLER, object, sizeof old); \
            return old; \
        } \
    }

#define COMPARE_EXCHANGE(bits, name) \
    HOOK(int, __tsan_atomic##bits##_compare_exchange_##name, volatile value##bits##_t *object, \
         value##bits##_t *expected, value##bits##_t value, int order) \
    { \
        value##bits##_t wanted = *expected; \
        return (*expected = compare_exchange##bits(CALLER, object, wanted, value, order)) == wanted; \
    }

#define ATOMICS(bits) \
    HOOK(value##bits##_t, __tsan_atomic##bits##_load, const volatile value##bits##_t *object) \
    { \
        value##bits##_t value = load##bits(object); \
        after_load(CALLER, object, sizeof value); \
        return value; \
    } \
    HOOK(void, __tsan_atomic##bits##_store, volatile value##bits##_t *object, value##bits##_t value, int order) \
    { \
        before_store(CALLER, object, sizeof value, order); \
        for (value##bits##_t old = load##bits(object); swap##bits(object, old, value) != old;) \
            old = load##bits(object); \
    } \
    static value##bits##_t compare_exchange##bits(uintptr_t pc, volatile value##bits##_t *object, \
                                                  value##bits##_t expected, value##bits##_t value, int order) \
    { \
        value##bits##_t old = load##bits(object); \
        if (old == expected) { \
            before_store(pc, object, sizeof old, order); \
            old = swap##bits(object, expected, value); \
        } \
        after_load(pc, object, sizeof old); \
        return old; \
    } \
    HOOK(value##bits##_t, __tsan_atomic##bits##_compare_exchange_val, volatile value##bits##_t *object, \
         value##bits##_t expected, value##bits##_t value, int order) \
    { \
        return compare_exchange##bits(CALLER, object, expected, value, order); \
    } \
    COMPARE_EXCHANGE(bits, strong) \
    COMPARE_EXCHANGE(bits, weak) \
    UPDATE(bits, exchange, value) \
    UPDATE(bits, fetch_add, old + value) \
    UPDATE(bits, fetch_sub, old - value) \
    UPDATE(bits, fetch_and, (old & value)) \
    UPDATE(bits, fetch_or, old | value) \
    UPDATE(bits, fetch_xor, old ^ value) \
    UPDATE(bits, fetch_nand, ~(old & value))
/* NOLINTEND(bugprone-macro-parentheses) */

ATOMICS(8)
ATOMICS(16)
ATOMICS(32)
ATOMICS(64)
ATOMICS(128)

HOOK(void, __tsan_atomic_thread_fence, void)
{
    if (thread_current())
        self->has_fenced = true;
    atomic_thread_fence(memory_order_seq_cst);
}

HOOK(void, __tsan_atomic_signal_fence, void)
{
}

#include "command/element.h"

#include <stdint.h>
#include <string.h>

#define ELEMENT_BYTES(constant, name, bytes) bytes,
#define ELEMENT_NAME(constant, name, bytes) name,
#define REDUCTION_NAME(constant, name) name,

size_t element_size(element_t element)
{
    static const unsigned char sizes[] = {ELEMENTS(ELEMENT_BYTES)};
    return sizes[element];
}

const char *element_name(element_t element)
{
    static const char names[][24] = {ELEMENTS(ELEMENT_NAME)};
    return names[element];
}

const char *reduction_name(reduction_t reduction)
{
    static const char names[][8] = {REDUCTIONS(REDUCTION_NAME)};
    return names[reduction];
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the parameters are types */

/* A case that sets each `b` to the expression of `a` and `b`. The types promise no alignment, which costs nothing. */
#define APPLY(reduction, type, expression) \
    case REDUCE_##reduction: { \
        typedef struct __attribute__((packed, may_alias)) { \
            type value; \
        } cell_t; \
        for (size_t i = 0; i < count; i++) { \
            type a = ((const cell_t *)in)[i].value, b = ((cell_t *)inout)[i].value; \
            ((cell_t *)inout)[i].value = (expression); \
        } \
        return true; \
    }

#define ORDERED(type) APPLY(MAX, type, a > b ? a : b) APPLY(MIN, type, a < b ? a : b)
#define ARITHMETIC(type) APPLY(SUM, type, a + b) APPLY(PROD, type, (a) * (b))
#define LOGICAL(type) APPLY(LAND, type, (a) && (b)) APPLY(LOR, type, a || b) APPLY(LXOR, type, !a != !b)
#define BITWISE(type) APPLY(BAND, type, (a) & (b)) APPLY(BOR, type, a | b) APPLY(BXOR, type, a ^ b)
/* MPICH takes MPI_LXOR on reals, though no other logical operation. */
#define REAL(type) ORDERED(type) ARITHMETIC(type) APPLY(LXOR, type, (a == 0) != (b == 0))
/* Unsigned, so that overflow wraps round. The 1U keeps narrow types from being promoted to int. */
#define WRAPPING(type) APPLY(SUM, type, a + b) APPLY(PROD, type, 1U * a * b)

/* Each of these functions returns whether it knows the reduction. */
#define REDUCER(name, cases) \
    static bool name(reduction_t reduction, const void *in, void *inout, size_t count) \
    { \
        switch (reduction) { \
            cases; \
        default: \
            return false; \
        } \
    }

#define INTEGER_REDUCERS(bits) \
    REDUCER(reduce_uint##bits, \
            ORDERED(uint##bits##_t) WRAPPING(uint##bits##_t) LOGICAL(uint##bits##_t) BITWISE(uint##bits##_t)) \
    REDUCER(order_int##bits, ORDERED(int##bits##_t)) \
    static bool reduce_int##bits(reduction_t reduction, const void *in, void *inout, size_t count) \
    { \
        return order_int##bits(reduction, in, inout, count) || reduce_uint##bits(reduction, in, inout, count); \
    }

#define PAIR_REDUCER(name, value_type, index_type) \
    typedef struct __attribute__((packed)) { \
        value_type value; \
        index_type index; \
    } name##_t; \
    REDUCER(reduce_##name, \
            APPLY(MINLOC, name##_t, a.value < b.value || (a.value == b.value && a.index < b.index) ? a : b) \
                APPLY(MAXLOC, name##_t, a.value > b.value || (a.value == b.value && a.index < b.index) ? a : b))

/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
INTEGER_REDUCERS(8)
INTEGER_REDUCERS(16)
INTEGER_REDUCERS(32)
INTEGER_REDUCERS(64)
REDUCER(reduce_float, REAL(float))
REDUCER(reduce_double, REAL(double))
REDUCER(reduce_long_double, REAL(long double))
REDUCER(reduce_quad, REAL(float128_t))
REDUCER(reduce_float_complex, ARITHMETIC(float _Complex))
REDUCER(reduce_double_complex, ARITHMETIC(double _Complex))
REDUCER(reduce_long_double_complex, ARITHMETIC(long double _Complex))
REDUCER(reduce_quad_complex, ARITHMETIC(complex256_t))
PAIR_REDUCER(short_int, int16_t, int32_t)
PAIR_REDUCER(int_int, int32_t, int32_t)
PAIR_REDUCER(long_int, int64_t, int32_t)
PAIR_REDUCER(float_int, float, int32_t)
PAIR_REDUCER(double_int, double, int32_t)
PAIR_REDUCER(long_double_int, long double, int32_t)
PAIR_REDUCER(float_float, float, float)
PAIR_REDUCER(double_double, double, double)
/* clang-format on */

static bool (*const reducers[ELEMENT_COUNT])(reduction_t reduction, const void *in, void *inout, size_t count) = {
    [ELEMENT_BYTE] = reduce_uint8,
    [ELEMENT_INT8] = reduce_int8,
    [ELEMENT_INT16] = reduce_int16,
    [ELEMENT_INT32] = reduce_int32,
    [ELEMENT_INT64] = reduce_int64,
    [ELEMENT_UINT8] = reduce_uint8,
    [ELEMENT_UINT16] = reduce_uint16,
    [ELEMENT_UINT32] = reduce_uint32,
    [ELEMENT_UINT64] = reduce_uint64,
    [ELEMENT_FLOAT] = reduce_float,
    [ELEMENT_DOUBLE] = reduce_double,
    [ELEMENT_LONG_DOUBLE] = reduce_long_double,
    [ELEMENT_QUAD] = reduce_quad,
    [ELEMENT_FLOAT_COMPLEX] = reduce_float_complex,
    [ELEMENT_DOUBLE_COMPLEX] = reduce_double_complex,
    [ELEMENT_LONG_DOUBLE_COMPLEX] = reduce_long_double_complex,
    [ELEMENT_QUAD_COMPLEX] = reduce_quad_complex,
    [ELEMENT_SHORT_INT] = reduce_short_int,
    [ELEMENT_INT_INT] = reduce_int_int,
    [ELEMENT_LONG_INT] = reduce_long_int,
    [ELEMENT_FLOAT_INT] = reduce_float_int,
    [ELEMENT_DOUBLE_INT] = reduce_double_int,
    [ELEMENT_LONG_DOUBLE_INT] = reduce_long_double_int,
    [ELEMENT_FLOAT_FLOAT] = reduce_float_float,
    [ELEMENT_DOUBLE_DOUBLE] = reduce_double_double,
};

bool element_allows(element_t element, reduction_t reduction)
{
    return (unsigned)element < ELEMENT_COUNT &&
           (reduction == REDUCE_REPLACE || reduction == REDUCE_NO_OP || reducers[element](reduction, NULL, NULL, 0));
}

void element_reduce(element_t element, reduction_t reduction, const void *in, void *inout, size_t count)
{
    if ((unsigned)element >= ELEMENT_COUNT || count == 0)
        return;
    if (reduction == REDUCE_REPLACE)
        memmove(inout, in, count * element_size(element));
    else
        reducers[element](reduction, in, inout, count);
}

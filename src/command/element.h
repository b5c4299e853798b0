/* The machine types behind MPI's predefined datatypes, and the predefined operations on them. */
#ifndef RMASIM_COMMAND_ELEMENT_H
#define RMASIM_COMMAND_ELEMENT_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>

#if LDBL_MANT_DIG == 113
typedef long double float128_t;
typedef long double _Complex complex256_t;
#else
typedef __float128 float128_t;
typedef _Complex float __attribute__((mode(TC))) complex256_t;
#endif

/* X(constant, name in traces, packed bytes). A pair is a value and its index, packed with no gap. */
#define ELEMENTS(X) \
    X(BYTE, "byte", 1) \
    X(INT8, "int8", 1) \
    X(INT16, "int16", 2) \
    X(INT32, "int32", 4) \
    X(INT64, "int64", 8) \
    X(UINT8, "uint8", 1) \
    X(UINT16, "uint16", 2) \
    X(UINT32, "uint32", 4) \
    X(UINT64, "uint64", 8) \
    X(FLOAT, "float", 4) \
    X(DOUBLE, "double", 8) \
    X(LONG_DOUBLE, "long_double", 16) \
    X(QUAD, "quad", 16) \
    X(FLOAT_COMPLEX, "float_complex", 8) \
    X(DOUBLE_COMPLEX, "double_complex", 16) \
    X(LONG_DOUBLE_COMPLEX, "long_double_complex", 32) \
    X(QUAD_COMPLEX, "quad_complex", 32) \
    X(SHORT_INT, "short_int", 6) \
    X(INT_INT, "int_int", 8) \
    X(LONG_INT, "long_int", 12) \
    X(FLOAT_INT, "float_int", 8) \
    X(DOUBLE_INT, "double_int", 12) \
    X(LONG_DOUBLE_INT, "long_double_int", 20) \
    X(FLOAT_FLOAT, "float_float", 8) \
    X(DOUBLE_DOUBLE, "double_double", 16)

/* X(constant, name in traces). USER stands for any operation that only the program can apply. */
#define REDUCTIONS(X) \
    X(MAX, "max") \
    X(MIN, "min") \
    X(SUM, "sum") \
    X(PROD, "prod") \
    X(LAND, "land") \
    X(BAND, "band") \
    X(LOR, "lor") \
    X(BOR, "bor") \
    X(LXOR, "lxor") \
    X(BXOR, "bxor") \
    X(MINLOC, "minloc") \
    X(MAXLOC, "maxloc") \
    X(REPLACE, "replace") \
    X(NO_OP, "no_op") \
    X(USER, "user")

#define ELEMENT_CONSTANT(constant, name, bytes) ELEMENT_##constant,
typedef enum { ELEMENTS(ELEMENT_CONSTANT) ELEMENT_COUNT } element_t;

#define REDUCTION_CONSTANT(constant, name) REDUCE_##constant,
typedef enum { REDUCTIONS(REDUCTION_CONSTANT) REDUCE_COUNT } reduction_t;

size_t element_size(element_t element);
const char *element_name(element_t element);
const char *reduction_name(reduction_t reduction);

/* Whether element_reduce can apply it. */
bool element_allows(element_t element, reduction_t reduction);

/* inout[i] = in[i] op inout[i], on packed elements of any alignment. Does nothing unless element_allows. */
void element_reduce(element_t element, reduction_t reduction, const void *in, void *inout, size_t count);

#endif

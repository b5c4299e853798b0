/* A datatype's contents: the arguments of its constructor, as MPI_Type_get_contents returns them. The types among them
 * are its constituents, which also give its sequence of basic types. */
#ifndef RMASIM_RANK_MPI_DATATYPE_CONTENTS_H
#define RMASIM_RANK_MPI_DATATYPE_CONTENTS_H

#include "rank/mpi/core/numbers.h"
#include "rank/mpi/datatype/datatype.h"

/* The arrays in which MPI_Type_get_contents returns the numbers. */
typedef enum { CONTENTS_INTEGERS, CONTENTS_ADDRESSES, CONTENTS_LARGE_COUNTS, CONTENTS_ARRAY_COUNT } contents_array_t;

/* A type that the constructor was given, with a reference, and how many of it the new type holds. */
typedef struct {
    datatype_t *type;
    int64_t repeat;
} constituent_t;

struct contents {
    int combiner; /* MPI_COMBINER_NAMED for a predefined pair */
    struct {
        int64_t *numbers;
        int64_t count;
    } arrays[CONTENTS_ARRAY_COUNT];
    constituent_t *constituents;
    int64_t constituent_count;
};

/* The caller fills in the constituents. */
contents_t *contents_new(int combiner, int64_t constituent_count);
void contents_free(contents_t *contents);

void contents_record(contents_t *contents, contents_array_t array, numbers_t numbers, int64_t count);
void contents_record_one(contents_t *contents, contents_array_t array, int64_t number);

/* Records integers that may be SIM_ constants, as the program gave them. */
void contents_record_constants(contents_t *contents, const int *numbers, int count);

/* How many datatypes MPI_Type_get_contents may return, so that a shim can convert that many. */
int64_t contents_type_count(type_handle_t datatype);

#endif

/* An array that the program gives, of int or of a 64-bit integer. */
#ifndef RMASIM_RANK_MPI_CORE_NUMBERS_H
#define RMASIM_RANK_MPI_CORE_NUMBERS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    const void *start;
    bool wide;
} numbers_t;

#define NUMBERS(array) ((numbers_t){(array), sizeof *(array) == sizeof(int64_t)})

static inline int64_t number_at(numbers_t numbers, int64_t i)
{
    return numbers.wide ? ((const int64_t *)numbers.start)[i] : ((const int *)numbers.start)[i];
}

#endif

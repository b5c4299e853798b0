/* Packed data in the external32 format. */
#ifndef RMASIM_RANK_MPI_DATATYPE_EXTERNAL32_H
#define RMASIM_RANK_MPI_DATATYPE_EXTERNAL32_H

#include "rank/mpi/datatype/datatype.h"

/* Converts `count` items, from `native` if it is exporting, and else to there. */
void external32_convert(const datatype_t *type, int64_t count, void *native, void *external, bool exporting);

#endif

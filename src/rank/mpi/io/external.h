/* Datatypes in a file whose data representation is external32. */
#ifndef RMASIM_RANK_MPI_IO_EXTERNAL_H
#define RMASIM_RANK_MPI_IO_EXTERNAL_H

#include "rank/mpi/datatype/datatype.h"

/* Makes a type of bytes that lie where the type's do in such a file: what its constructors count in extents is scaled,
 * what they count in bytes is not, and nothing is padded. End with datatype_release. */
int external_type(const datatype_t *type, datatype_t **external_p);

/* The size in memory of the whole elements in the first `bytes` of a sequence of the type in such a file. */
int64_t external_native_bytes(const datatype_t *type, int64_t bytes);

#endif

#include "rank/mpi/core/library.h"

static library_t first;
library_t *library = &first;

/* What the rank's library and the recorder both know of the commands on files. */
#ifndef RMASIM_COMMAND_FILES_H
#define RMASIM_COMMAND_FILES_H

#include "command/kinds.h"

/* A longer name is cut in COMMAND_FILE_OPEN. */
enum { FILE_NAME_BYTES = 1024 };

/* Members agree on how a collective call has ended by an allreduce of this many int64_t, for their maxima. */
enum { FILE_AGREEMENT_WORDS = 4 };

static inline command_kind_t file_access_kind(bool writes, bool is_collective)
{
    if (is_collective)
        return writes ? COMMAND_FILE_WRITE_ALL : COMMAND_FILE_READ_ALL;
    return writes ? COMMAND_FILE_WRITE : COMMAND_FILE_READ;
}

#endif

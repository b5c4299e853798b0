/* Tells the race check of a call's buffers. */
#ifndef RMASIM_RANK_MPI_DATATYPE_NOTED_H
#define RMASIM_RANK_MPI_DATATYPE_NOTED_H

#include "rank/mpi/datatype/items.h"
#include "rank/runtime/notes.h"

/* Of the one-sided operation that is about to be sent, and which has that slot. Notes must be wanted. */
void items_note_in_slot(const items_t *items, buffer_role_t role, int32_t slot);

/* Of any other command. It does nothing unless a one-sided operation may use the same memory. */
void items_note(const items_t *items, buffer_role_t role);

#endif

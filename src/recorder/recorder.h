/* The library that `rmasim record` preloads into a real run. Each rank notes the commands that rmasim's own MPI library
 * would have sent. It uses libc and standard MPI alone, and sends no message of its own. */
#ifndef RMASIM_RECORDER_RECORDER_H
#define RMASIM_RECORDER_RECORDER_H

#include "trace/format/part.h"

#include <mpi.h>
#include <string.h>

/* part.c: the file. */
bool part_open(int rank, int ranks);
void part_write(const entry_t *entry);
void part_close(void);
bool part_is_open(void);

/* Ends this rank's recording, in a way that the merge will refuse. The program goes on. */
void part_give_up(const char *cause);

/* Ends the process. */
_Noreturn void out_of_memory(void);

/* Zeroed. It ends the process if memory is short. */
void *allocate(size_t count, size_t size);

/* call.c: the current call, and the time between calls. */

/* Returns false for a call that is not the program's own, or not recorded. Otherwise call_leave must follow. */
bool call_enter(call_t call, void *return_address);
void call_leave(void);

/* Adds the call, the site and the computation. */
void call_note(entry_t *entry);

/* For a call that found nothing. */
void call_note_poll(void);

/* Whether this is the thread that calls MPI, and is not in a call. */
bool call_is_between(void);
simtime_t call_clock(void);

/* handles.c: what stands behind the library's handles, which are integers or pointers. */
typedef struct {
    void *tree;
} handles_t;

#define HANDLE_KEY(handle) ((uintptr_t)(handle))

void *handles_get(const handles_t *handles, uintptr_t key);

/* NULL removes it. */
void handles_set(handles_t *handles, uintptr_t key, void *value);

/* Small numbers, used again once they are free. */
typedef struct {
    int32_t next, *spare;
    size_t spare_count, capacity;
} ids_t;

int32_t ids_take(ids_t *ids);
void ids_give(ids_t *ids, int32_t id);

/* datatypes.c */
typedef struct {
    int64_t bytes, blocks;
    element_t element;
} items_t;

items_t items_of(MPI_Count count, MPI_Datatype type);
reduction_t reduction_of(MPI_Op op);

/* communicators.c. An inter-communicator is one communicator over both groups. */
typedef struct {
    int32_t id;
    int rank, size;
    int remote_start; /* where its peers begin among the members */
    bool is_inter;
} comm_t;

void comms_begin(void);

/* Gives up on one that it has not seen being made. */
const comm_t *comm_of(MPI_Comm handle);

/* A persistent request may start after the program has freed its communicator. comm_keep returns the number to use,
 * which with `is_private` is that of a duplicate. */
int32_t comm_keep(int32_t id, bool is_private);
void comm_release(int32_t id);

/* The ranks in `other` of the group's members, for free(). */
int64_t *group_translate(MPI_Group group, MPI_Group other, int64_t *count_p);

/* requests.c */
typedef struct {
    MPI_Request *request; /* NULL for a blocking call */
    bool is_persistent;
} form_t;

#define BLOCKING ((form_t){NULL, false})
#define STARTED(request) ((form_t){request, false})
#define PERSISTENT(request) ((form_t){request, true})

/* Notes the entry with a request of that form. It is NULL for a call that does nothing, as with MPI_PROC_NULL. A
 * receive's `remote_start` is its communicator's. */
void request_note(entry_t *entry, form_t form, int remote_start);

extern ids_t request_ids;

#endif

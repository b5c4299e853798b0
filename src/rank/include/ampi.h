/* AMPI's split get, with the signatures of Charm++'s ampi.h. It is built on MPI_Rget, so there is nothing to link.
 *
 *     AMPI_Iget(0, n, MPI_INT, rank, displacement, n, MPI_INT, win, &request);
 *     AMPI_Iget_wait(&request, &status, win);
 *     AMPI_Iget_data(&values, status);
 *     AMPI_Iget_free(&request, &status, win);
 *
 * The get needs an access epoch, of any kind. The request and the status are for these four functions alone. */
#ifndef RMASIM_AMPI_H
#define RMASIM_AMPI_H

#include <mpi.h>
#include <stdlib.h>

typedef struct {
    MPI_Request request;
    char *memory;    /* NULL if the slot is free */
    MPI_Aint origin; /* where in the memory the datatype counts from */
    int next_free;
} rmasim_iget_t;

/* A request, and the tag of its status, is a slot's number. They count from 1. */
typedef struct {
    rmasim_iget_t *slots;
    int count, first_free;
} rmasim_igets_t;

/* Weak, so that all files of a program share it. */
__attribute__((weak)) rmasim_igets_t rmasim_igets;

static inline rmasim_iget_t *rmasim_iget_find(int number)
{
    if (number < 1 || number > rmasim_igets.count || !rmasim_igets.slots[number - 1].memory) {
        return NULL;
    }
    return &rmasim_igets.slots[number - 1];
}

static inline void rmasim_iget_release(int number)
{
    rmasim_igets.slots[number - 1].memory = NULL;
    rmasim_igets.slots[number - 1].next_free = rmasim_igets.first_free;
    rmasim_igets.first_free = number;
}

/* Returns whether a slot is free. */
static inline int rmasim_iget_reserve(void)
{
    if (!rmasim_igets.first_free) {
        int count = 2 * rmasim_igets.count + 16;
        rmasim_iget_t *slots = (rmasim_iget_t *)realloc(rmasim_igets.slots, (size_t)count * sizeof *slots);
        if (!slots) {
            return 0;
        }
        rmasim_igets.slots = slots;
        while (rmasim_igets.count < count) {
            rmasim_iget_release(++rmasim_igets.count);
        }
    }
    return 1;
}

static inline int rmasim_iget_fail(MPI_Win win, int error)
{
    MPI_Win_call_errhandler(win, error);
    return error;
}

/* Starts a get into `orgcnt` items of `orgtype`, in a buffer of the library's. `orgdisp` has no effect. */
static inline int AMPI_Iget(MPI_Aint orgdisp, int orgcnt, MPI_Datatype orgtype, int rank, MPI_Aint targdisp,
                            int targcnt, MPI_Datatype targtype, MPI_Win win, MPI_Request *request)
{
    MPI_Aint bound, extent, low, span, last;
    rmasim_iget_t get;
    int error = MPI_Type_get_extent(orgtype, &bound, &extent);
    (void)orgdisp;
    if (error != MPI_SUCCESS) {
        return error;
    }
    MPI_Type_get_true_extent(orgtype, &low, &span);
    last = orgcnt > 0 ? (orgcnt - 1) * extent : 0;
    get.origin = -low - (last < 0 ? last : 0);
    get.next_free = 0;
    get.memory = rmasim_iget_reserve() ? (char *)malloc((size_t)(span + labs(last)) + 1) : NULL;
    if (!get.memory) {
        return rmasim_iget_fail(win, MPI_ERR_NO_MEM);
    }
    error = MPI_Rget(get.memory + get.origin, orgcnt, orgtype, rank, targdisp, targcnt, targtype, win, &get.request);
    if (error != MPI_SUCCESS) {
        free(get.memory);
        return error;
    }
    *request = rmasim_igets.first_free;
    rmasim_igets.first_free = rmasim_igets.slots[*request - 1].next_free;
    rmasim_igets.slots[*request - 1] = get;
    return MPI_SUCCESS;
}

static inline int AMPI_Iget_wait(MPI_Request *request, MPI_Status *status, MPI_Win win)
{
    rmasim_iget_t *get = rmasim_iget_find(*request);
    int error = get ? MPI_Wait(&get->request, status) : rmasim_iget_fail(win, MPI_ERR_REQUEST);
    if (error == MPI_SUCCESS && status != MPI_STATUS_IGNORE) {
        status->MPI_TAG = *request;
    }
    return error;
}

/* Stores the buffer's address in the pointer that `data` points to. The status is that of AMPI_Iget_wait. */
static inline int AMPI_Iget_data(void *data, MPI_Status status)
{
    const rmasim_iget_t *get = rmasim_iget_find(status.MPI_TAG);
    if (!get) {
        MPI_Comm_call_errhandler(MPI_COMM_WORLD, MPI_ERR_ARG);
        return MPI_ERR_ARG;
    }
    *(void **)data = get->memory + get->origin;
    return MPI_SUCCESS;
}

/* Frees the buffer, once the get is complete. */
static inline int AMPI_Iget_free(MPI_Request *request, MPI_Status *status, MPI_Win win)
{
    int error = AMPI_Iget_wait(request, MPI_STATUS_IGNORE, win);
    (void)status;
    if (error == MPI_SUCCESS) {
        free(rmasim_igets.slots[*request - 1].memory);
        rmasim_iget_release(*request);
        *request = MPI_REQUEST_NULL;
    }
    return error;
}

#endif

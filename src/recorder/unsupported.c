/* Calls that communicate and that a trace cannot hold. They work as ever, but the recording is refused. */
#include "recorder/wrap.h"

#define UNSUPPORTED(name, parameters, arguments) \
    EXPORT int PMPI_##name parameters \
    { \
        FIND_REAL(PMPI_##name); \
        if (call_enter(CALL_Abort, NULL)) { \
            part_give_up("it calls MPI_" #name ", which the recorder does not know"); \
            call_leave(); \
        } \
        return real arguments; \
    } \
    EXPORT int MPI_##name parameters __attribute__((alias("PMPI_" #name)));

/* clang-format off */
UNSUPPORTED(Comm_spawn,
            (const char *command, char *words[], int most, MPI_Info info, int root, MPI_Comm comm, MPI_Comm *made,
             int codes[]),
            (command, words, most, info, root, comm, made, codes))

#define SENDRECVS(suffix, count_t, displacement_t) \
    UNSUPPORTED(Isendrecv##suffix, \
                (const void *out, count_t count, MPI_Datatype type, int rank, int tag, void *in, count_t in_count, \
                 MPI_Datatype in_type, int source, int in_tag, MPI_Comm comm, MPI_Request *request), \
                (out, count, type, rank, tag, in, in_count, in_type, source, in_tag, comm, request)) \
    UNSUPPORTED(Isendrecv_replace##suffix, \
                (void *data, count_t count, MPI_Datatype type, int rank, int tag, int source, int in_tag, \
                 MPI_Comm comm, MPI_Request *request), \
                (data, count, type, rank, tag, source, in_tag, comm, request))

#if MPI_VERSION >= 4
WITH_LARGE_COUNTS(SENDRECVS)
UNSUPPORTED(Precv_init,
            (void *data, int parts, MPI_Count count, MPI_Datatype type, int rank, int tag, MPI_Comm comm, MPI_Info info,
             MPI_Request *request),
            (data, parts, count, type, rank, tag, comm, info, request))
#endif
/* clang-format on */

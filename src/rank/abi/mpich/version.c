#include "config.h"
#include "rank/abi/shim.h"
#include "rank/mpi/core/error.h"

#include <stdio.h>

int own_Get_version(int *version, int *subversion)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(subversion);
    *version = MPI_VERSION;
    *subversion = MPI_SUBVERSION;
    return MPI_SUCCESS;
}

int own_Get_library_version(char *version, int *length)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(length);
    /* Programs such as mpi4py tell the ABI from how this text begins. */
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "MPICH Version:\t%s\nSimulated by %s\n", MPICH_VERSION,
                       PACKAGE_STRING);
    return MPI_SUCCESS;
}

/* Open MPI's handles are the addresses of its objects. Its C interface hides them, but its Fortran and C++ libraries
 * reach into a few fields, at offsets that depend on how it was built. So each handle here is the address of a
 * stand-in, which has the wanted value at every offset:
 *
 *   Kind                 The bindings read                    So each word holds
 *   request, group       the Fortran handle                   that
 *   datatype, window     the table of attributes              the library's handle, marked with IS_HANDLE
 *   communicator         that table, and a group's size       the address of a peers_t, which has both
 *
 * They also store a flag in an operation or a generalized request that is Fortran's, which shows as a word that differs
 * from the others.
 *
 * A program may hold its own copy of a predefined stand-in, made at load time, so their sizes are Open MPI's and their
 * contents never change. The others are filled just before the bindings get them, and mean nothing afterwards. So all
 * ranks of a process can share them. */
#ifndef RMASIM_RANK_ABI_OPENMPI_OBJECTS_H
#define RMASIM_RANK_ABI_OPENMPI_OBJECTS_H

#include "rank/abi/core.h"

/* clang-format off */

/* X(name without MPI_, symbol without ompi_, Fortran handle) */
#define OPEN_MPI_COMMS(X) X(COMM_WORLD, mpi_comm_world, 0) X(COMM_SELF, mpi_comm_self, 1) X(COMM_NULL, mpi_comm_null, 2)
#define OPEN_MPI_GROUPS(X) X(GROUP_NULL, mpi_group_null, 0) X(GROUP_EMPTY, mpi_group_empty, 1)
#define OPEN_MPI_INFOS(X) X(INFO_NULL, mpi_info_null, 0) X(INFO_ENV, mpi_info_env, 1)
#define OPEN_MPI_WINDOWS(X) X(WIN_NULL, mpi_win_null, 0)
#define OPEN_MPI_FILES(X) X(FILE_NULL, mpi_file_null, 0)
#define OPEN_MPI_SESSIONS(X) X(SESSION_NULL, mpi_instance_null, 0)
#define OPEN_MPI_REQUESTS(X) X(REQUEST_NULL, request_null, 0)
#define OPEN_MPI_MESSAGES(X) X(MESSAGE_NULL, message_null, 0) X(MESSAGE_NO_PROC, message_no_proc, 1)
/* Fortran has no handle for the last. */
#define OPEN_MPI_ERRHANDLERS(X) \
    X(ERRHANDLER_NULL, mpi_errhandler_null, 0) X(ERRORS_ARE_FATAL, mpi_errors_are_fatal, 1) \
    X(ERRORS_RETURN, mpi_errors_return, 2) X(ERRORS_ABORT, mpi_errors_abort, 3) \
    X(ERRORS_THROW_EXCEPTIONS, mpi_errors_throw_exceptions, 4)
#define OPEN_MPI_OPS(X) \
    X(OP_NULL, mpi_op_null, 0) X(MAX, mpi_op_max, 1) X(MIN, mpi_op_min, 2) X(SUM, mpi_op_sum, 3) \
    X(PROD, mpi_op_prod, 4) X(LAND, mpi_op_land, 5) X(BAND, mpi_op_band, 6) X(LOR, mpi_op_lor, 7) \
    X(BOR, mpi_op_bor, 8) X(LXOR, mpi_op_lxor, 9) X(BXOR, mpi_op_bxor, 10) X(MAXLOC, mpi_op_maxloc, 11) \
    X(MINLOC, mpi_op_minloc, 12) X(REPLACE, mpi_op_replace, 13) X(NO_OP, mpi_op_no_op, 14)
#define OPEN_MPI_KNOWN_TYPES(X) \
    X(BYTE, mpi_byte, 1) X(PACKED, mpi_packed, 2) X(UB, mpi_ub, 3) X(LB, mpi_lb, 4) X(CHARACTER, mpi_character, 5) \
    X(LOGICAL, mpi_logical, 6) X(INTEGER, mpi_integer, 7) X(INTEGER1, mpi_integer1, 8) X(INTEGER2, mpi_integer2, 9) \
    X(INTEGER4, mpi_integer4, 10) X(INTEGER8, mpi_integer8, 11) X(INTEGER16, mpi_integer16, 12) X(REAL, mpi_real, 13) \
    X(REAL4, mpi_real4, 14) X(REAL8, mpi_real8, 15) X(REAL16, mpi_real16, 16) X(DOUBLE_PRECISION, mpi_dblprec, 17) \
    X(COMPLEX, mpi_cplex, 18) X(COMPLEX8, mpi_complex8, 19) X(COMPLEX16, mpi_complex16, 20) \
    X(COMPLEX32, mpi_complex32, 21) X(DOUBLE_COMPLEX, mpi_dblcplex, 22) X(2REAL, mpi_2real, 23) \
    X(2DOUBLE_PRECISION, mpi_2dblprec, 24) X(2INTEGER, mpi_2integer, 25) X(REAL2, mpi_real2, 28) \
    X(LOGICAL1, mpi_logical1, 29) X(LOGICAL2, mpi_logical2, 30) X(LOGICAL4, mpi_logical4, 31) \
    X(LOGICAL8, mpi_logical8, 32) X(WCHAR, mpi_wchar, 33) X(CHAR, mpi_char, 34) \
    X(UNSIGNED_CHAR, mpi_unsigned_char, 35) X(SIGNED_CHAR, mpi_signed_char, 36) X(SHORT, mpi_short, 37) \
    X(UNSIGNED_SHORT, mpi_unsigned_short, 38) X(INT, mpi_int, 39) X(UNSIGNED, mpi_unsigned, 40) X(LONG, mpi_long, 41) \
    X(UNSIGNED_LONG, mpi_unsigned_long, 42) X(LONG_LONG_INT, mpi_long_long_int, 43) \
    X(UNSIGNED_LONG_LONG, mpi_unsigned_long_long, 44) X(FLOAT, mpi_float, 45) X(DOUBLE, mpi_double, 46) \
    X(LONG_DOUBLE, mpi_long_double, 47) X(FLOAT_INT, mpi_float_int, 48) X(DOUBLE_INT, mpi_double_int, 49) \
    X(LONG_DOUBLE_INT, mpi_longdbl_int, 50) X(LONG_INT, mpi_long_int, 51) X(2INT, mpi_2int, 52) \
    X(SHORT_INT, mpi_short_int, 53) X(CXX_BOOL, mpi_cxx_bool, 54) X(CXX_FLOAT_COMPLEX, mpi_cxx_cplex, 55) \
    X(CXX_DOUBLE_COMPLEX, mpi_cxx_dblcplex, 56) X(CXX_LONG_DOUBLE_COMPLEX, mpi_cxx_ldblcplex, 57) \
    X(INT8_T, mpi_int8_t, 58) X(UINT8_T, mpi_uint8_t, 59) X(INT16_T, mpi_int16_t, 60) X(UINT16_T, mpi_uint16_t, 61) \
    X(INT32_T, mpi_int32_t, 62) X(UINT32_T, mpi_uint32_t, 63) X(INT64_T, mpi_int64_t, 64) \
    X(UINT64_T, mpi_uint64_t, 65) X(AINT, mpi_aint, 66) X(OFFSET, mpi_offset, 67) X(C_BOOL, mpi_c_bool, 68) \
    X(C_COMPLEX, mpi_c_float_complex, 69) X(C_DOUBLE_COMPLEX, mpi_c_double_complex, 70) \
    X(C_LONG_DOUBLE_COMPLEX, mpi_c_long_double_complex, 71) X(COUNT, mpi_count, 72) X(COMPLEX4, mpi_complex4, 73) \
    X(C_FLOAT16, mpi_short_float, 74)
/* The library has none of these, so a call refuses them. */
#define OPEN_MPI_OTHER_TYPES(X) \
    X(DATATYPE_NULL, mpi_datatype_null, 0) X(2COMPLEX, mpi_2cplex, 26) X(2DOUBLE_COMPLEX, mpi_2dblcplex, 27) \
    X(C_SHORT_FLOAT_COMPLEX, mpi_c_short_float_complex, 75) X(CXX_SHORT_FLOAT_COMPLEX, mpi_cxx_sfltcplex, 76) \
    X(LONG_DOUBLE_COMPLEX, mpi_ldblcplex, 77) X(OLD_C_COMPLEX, mpi_c_complex, 78) X(UNAVAILABLE, mpi_unavailable, 79)
#define OPEN_MPI_TYPES(X) OPEN_MPI_KNOWN_TYPES(X) OPEN_MPI_OTHER_TYPES(X)

#define OPEN_MPI_KINDS(X) \
    X(COMM) X(GROUP) X(INFO) X(WINDOW) X(FILE) X(REQUEST) X(MESSAGE) X(ERRHANDLER) X(OP) X(TYPE) X(SESSION)

/* clang-format on */

#define DECLARE_OBJECT(name, symbol, fortran) extern EXPORT uint64_t MPI_##name[] __asm__("ompi_" #symbol);
#define DECLARE_KIND(KIND) OPEN_MPI_##KIND##S(DECLARE_OBJECT)
OPEN_MPI_KINDS(DECLARE_KIND)

uintptr_t created_handle(handle_kind_t kind, int index);
uintptr_t created_index(handle_kind_t kind, uintptr_t handle);
int handle_to_integer(handle_kind_t kind, uintptr_t handle);
uintptr_t handle_from_integer(handle_kind_t kind, int number);

/* Whose table of attributes the bindings have read, or HANDLE_NULL. */
handle_t stand_in_owner(const void *attributes);

/* For the C++ bindings, which choose a communicator's class by its flags. */
void stand_in_show_flags(comm_handle_t comm);

#endif

/* The handles, constants and status that the library works on. They are those of no real MPI: each ABI's shim converts
 * the program's arguments to them, and back. SIM_X stands for MPI_X, also where a comment says MPI_X.
 *
 * Each set is a list of names, from which the shims make their conversions. */
#ifndef RMASIM_RANK_MPI_CORE_API_H
#define RMASIM_RANK_MPI_CORE_API_H

#include <stdbool.h>
#include <stdint.h>

/* A handle is an origin, a kind and an index. Its index is below MAX_OBJECT_ID and is used again once it is free, so
 * commands carry it as the number of a communicator, window or request. */
typedef uint64_t handle_t;
typedef handle_t comm_handle_t, group_handle_t, type_handle_t, op_handle_t, info_handle_t, window_handle_t,
    request_handle_t, message_handle_t, errhandler_handle_t, keyval_handle_t, file_handle_t, session_handle_t;

typedef enum {
    HANDLE_NO_KIND,
    HANDLE_COMM,
    HANDLE_GROUP,
    HANDLE_TYPE,
    HANDLE_OP,
    HANDLE_INFO,
    HANDLE_WINDOW,
    HANDLE_REQUEST,
    HANDLE_MESSAGE,
    HANDLE_ERRHANDLER,
    HANDLE_KEYVAL,
    HANDLE_FILE,
    HANDLE_SESSION,
    HANDLE_KIND_COUNT
} handle_kind_t;

/* An invalid handle has the program's value for an index, so that an error can name it. */
typedef enum { HANDLE_PREDEFINED = 1, HANDLE_CREATED, HANDLE_INVALID } handle_origin_t;

#define HANDLE(origin, kind, index) ((handle_t)(origin) << 40 | (handle_t)(kind) << 32 | (uint32_t)(index))

static inline handle_origin_t handle_origin(handle_t handle)
{
    return (handle_origin_t)(handle >> 40);
}

static inline handle_kind_t handle_kind(handle_t handle)
{
    return (handle_kind_t)(uint8_t)(handle >> 32);
}

static inline int handle_index(handle_t handle)
{
    return (int)(uint32_t)handle;
}

/* clang-format off */

/* Their indices are COMM_WORLD_ID and COMM_SELF_ID. */
#define PREDEFINED_COMMS(X) X(COMM_WORLD) X(COMM_SELF)
#define PREDEFINED_GROUPS(X) X(GROUP_EMPTY)
/* A shim searches in this order, so the usual ones come first. */
#define PREDEFINED_TYPES(X) \
    X(DOUBLE) X(INT) X(BYTE) X(LONG) X(CHAR) X(UINT64_T) X(INT64_T) X(DOUBLE_PRECISION) X(INTEGER) X(FLOAT) \
    X(LONG_LONG_INT) X(UNSIGNED_LONG) X(UNSIGNED) X(UNSIGNED_LONG_LONG) X(UNSIGNED_CHAR) X(SIGNED_CHAR) X(WCHAR) \
    X(SHORT) X(UNSIGNED_SHORT) X(INT8_T) X(INT16_T) X(INT32_T) X(UINT8_T) X(UINT16_T) X(UINT32_T) X(AINT) X(OFFSET) \
    X(COUNT) X(LONG_DOUBLE) X(C_FLOAT16) X(C_BOOL) X(C_COMPLEX) X(C_DOUBLE_COMPLEX) X(C_LONG_DOUBLE_COMPLEX) \
    X(CXX_BOOL) X(CXX_FLOAT_COMPLEX) X(CXX_DOUBLE_COMPLEX) X(CXX_LONG_DOUBLE_COMPLEX) \
    X(CHARACTER) X(LOGICAL) X(INTEGER1) X(INTEGER2) X(INTEGER4) X(INTEGER8) X(REAL) X(REAL4) X(REAL8) X(REAL16) \
    X(COMPLEX) X(DOUBLE_COMPLEX) X(COMPLEX8) X(COMPLEX16) X(COMPLEX32) \
    X(SHORT_INT) X(2INT) X(LONG_INT) X(FLOAT_INT) X(DOUBLE_INT) X(LONG_DOUBLE_INT) X(2INTEGER) X(2REAL) \
    X(2DOUBLE_PRECISION) X(PACKED) X(LB) X(UB) \
    X(LOGICAL1) X(LOGICAL2) X(LOGICAL4) X(LOGICAL8) X(LOGICAL16) X(INTEGER16) X(REAL2) X(COMPLEX4) X(BFLOAT16)
/* Their indices are the reduction_t. */
#define PREDEFINED_OPS(X) \
    X(MAX) X(MIN) X(SUM) X(PROD) X(LAND) X(BAND) X(LOR) X(BOR) X(LXOR) X(BXOR) X(MINLOC) X(MAXLOC) X(REPLACE) X(NO_OP)
#define PREDEFINED_INFOS(X) X(INFO_ENV)
#define PREDEFINED_WINDOWS(X)
#define PREDEFINED_REQUESTS(X)
#define PREDEFINED_FILES(X)
#define PREDEFINED_SESSIONS(X)
#define PREDEFINED_MESSAGES(X) X(MESSAGE_NO_PROC)
#define PREDEFINED_ERRHANDLERS(X) X(ERRORS_ARE_FATAL) X(ERRORS_ABORT) X(ERRORS_RETURN) X(ERRORS_THROW_EXCEPTIONS)
/* Those of communicators, then those of windows. */
#define PREDEFINED_KEYVALS(X) \
    X(TAG_UB) X(HOST) X(IO) X(WTIME_IS_GLOBAL) X(UNIVERSE_SIZE) X(LASTUSEDCODE) X(APPNUM) \
    X(WIN_BASE) X(WIN_SIZE) X(WIN_DISP_UNIT) X(WIN_CREATE_FLAVOR) X(WIN_MODEL)

#define NUMBER_CONSTANTS(X) X(UNDEFINED)
#define RANK_CONSTANTS(X) X(PROC_NULL) X(ANY_SOURCE) X(ROOT)
#define TAG_CONSTANTS(X) X(ANY_TAG)
/* Both are in order: the second from the strongest. */
#define THREAD_LEVEL_CONSTANTS(X) X(THREAD_SINGLE) X(THREAD_FUNNELED) X(THREAD_SERIALIZED) X(THREAD_MULTIPLE)
#define COMPARISON_CONSTANTS(X) X(IDENT) X(CONGRUENT) X(SIMILAR) X(UNEQUAL)
#define COMM_TYPE_CONSTANTS(X) \
    X(COMM_TYPE_SHARED) X(COMM_TYPE_HW_GUIDED) X(COMM_TYPE_RESOURCE_GUIDED) X(COMM_TYPE_HW_UNGUIDED) \
    X(COMM_TYPE_NEIGHBORHOOD)
#define SPLIT_TYPE_CONSTANTS(X) COMM_TYPE_CONSTANTS(X) NUMBER_CONSTANTS(X)
#define TOPOLOGY_CONSTANTS(X) X(CART) X(GRAPH) X(DIST_GRAPH)
#define LOCK_TYPE_CONSTANTS(X) X(LOCK_SHARED) X(LOCK_EXCLUSIVE)
#define WINDOW_CONSTANTS(X) \
    X(WIN_FLAVOR_CREATE) X(WIN_FLAVOR_ALLOCATE) X(WIN_FLAVOR_SHARED) X(WIN_FLAVOR_DYNAMIC) X(WIN_UNIFIED)
#define ORDER_CONSTANTS(X) X(ORDER_C) X(ORDER_FORTRAN)
#define DISTRIBUTION_CONSTANTS(X) X(DISTRIBUTE_BLOCK) X(DISTRIBUTE_CYCLIC) X(DISTRIBUTE_NONE)
#define DARG_CONSTANTS(X) X(DISTRIBUTE_DFLT_DARG)
#define TYPECLASS_CONSTANTS(X) X(TYPECLASS_INTEGER) X(TYPECLASS_REAL) X(TYPECLASS_COMPLEX)
#define WHENCE_CONSTANTS(X) X(SEEK_SET) X(SEEK_CUR) X(SEEK_END)
#define COMBINER_CONSTANTS(X) \
    X(COMBINER_NAMED) X(COMBINER_DUP) X(COMBINER_CONTIGUOUS) X(COMBINER_VECTOR) X(COMBINER_HVECTOR) \
    X(COMBINER_INDEXED) X(COMBINER_HINDEXED) X(COMBINER_INDEXED_BLOCK) X(COMBINER_HINDEXED_BLOCK) X(COMBINER_STRUCT) \
    X(COMBINER_SUBARRAY) X(COMBINER_DARRAY) X(COMBINER_F90_INTEGER) X(COMBINER_F90_REAL) X(COMBINER_F90_COMPLEX) \
    X(COMBINER_RESIZED)

#define ALL_CONSTANTS(X) \
    NUMBER_CONSTANTS(X) RANK_CONSTANTS(X) TAG_CONSTANTS(X) THREAD_LEVEL_CONSTANTS(X) COMPARISON_CONSTANTS(X) \
    COMM_TYPE_CONSTANTS(X) TOPOLOGY_CONSTANTS(X) LOCK_TYPE_CONSTANTS(X) WINDOW_CONSTANTS(X) ORDER_CONSTANTS(X) \
    DISTRIBUTION_CONSTANTS(X) DARG_CONSTANTS(X) TYPECLASS_CONSTANTS(X) WHENCE_CONSTANTS(X) COMBINER_CONSTANTS(X)

#define SIM_NAME(name) SIM_##name,
#define SIM_HANDLES(kind) \
    BEFORE_##kind##S = HANDLE(HANDLE_PREDEFINED, HANDLE_##kind, 0) - 1, PREDEFINED_##kind##S(SIM_NAME) END_OF_##kind##S

enum {
    HANDLE_NULL, /* of any kind, and MPI_KEYVAL_INVALID */
    SIM_HANDLES(COMM), SIM_HANDLES(GROUP), SIM_HANDLES(TYPE), SIM_HANDLES(OP), SIM_HANDLES(INFO), SIM_HANDLES(MESSAGE),
    SIM_HANDLES(ERRHANDLER), SIM_HANDLES(KEYVAL)
};

/* X(class without its prefix, what it means) */
#define ERROR_CLASSES(X) \
    X(BUFFER, "invalid buffer") \
    X(COUNT, "invalid count") \
    X(TYPE, "invalid datatype") \
    X(TAG, "invalid tag") \
    X(COMM, "invalid communicator") \
    X(RANK, "invalid rank") \
    X(ROOT, "invalid root") \
    X(GROUP, "invalid group") \
    X(OP, "invalid operation") \
    X(TOPOLOGY, "invalid topology") \
    X(DIMS, "invalid dimensions") \
    X(ARG, "invalid argument") \
    X(UNKNOWN, "unknown error") \
    X(TRUNCATE, "message truncated") \
    X(OTHER, "other error") \
    X(INTERN, "internal error") \
    X(IN_STATUS, "the statuses hold the errors") \
    X(PENDING, "request still pending") \
    X(REQUEST, "invalid request") \
    X(ACCESS, "access denied") \
    X(AMODE, "invalid access mode") \
    X(BAD_FILE, "invalid file name") \
    X(CONVERSION, "data conversion failed") \
    X(DUP_DATAREP, "data representation already defined") \
    X(FILE_EXISTS, "file exists") \
    X(FILE_IN_USE, "file in use") \
    X(FILE, "invalid file") \
    X(INFO, "invalid info object") \
    X(INFO_KEY, "invalid info key") \
    X(INFO_VALUE, "invalid info value") \
    X(INFO_NOKEY, "no such info key") \
    X(IO, "input or output failed") \
    X(NAME, "no such service name") \
    X(NO_MEM, "out of memory") \
    X(NOT_SAME, "arguments differ between ranks") \
    X(NO_SPACE, "out of space") \
    X(NO_SUCH_FILE, "no such file") \
    X(PORT, "invalid port") \
    X(QUOTA, "quota exceeded") \
    X(READ_ONLY, "read-only file") \
    X(SERVICE, "invalid service") \
    X(SPAWN, "spawning failed") \
    X(UNSUPPORTED_DATAREP, "unsupported data representation") \
    X(UNSUPPORTED_OPERATION, "unsupported operation") \
    X(WIN, "invalid window") \
    X(BASE, "invalid base address") \
    X(LOCKTYPE, "invalid lock type") \
    X(KEYVAL, "invalid attribute key") \
    X(RMA_CONFLICT, "conflicting accesses to a window") \
    X(RMA_SYNC, "wrong synchronization of one-sided calls") \
    X(SIZE, "invalid size") \
    X(DISP, "invalid displacement") \
    X(ASSERT, "invalid assertion") \
    X(RMA_RANGE, "access outside the window") \
    X(RMA_ATTACH, "memory cannot be attached") \
    X(RMA_SHARED, "memory cannot be shared") \
    X(RMA_FLAVOR, "wrong flavor of window") \
    X(SESSION, "invalid session") \
    X(PROC_ABORTED, "a process has aborted") \
    X(VALUE_TOO_LARGE, "value too large") \
    X(ERRHANDLER, "invalid error handler") \
    X(ABI, "it does not fit the ABI")

/* Constants all differ, and are so far below 0 that none is a rank, a tag, a count or a color. So any other number
 * passes a shim as it is, and one that is invalid for the program is invalid here. */
#define SIM_ERROR_NAME(name, meaning) SIM_ERR_##name,
enum { BEFORE_CONSTANTS = -0x70000000, ALL_CONSTANTS(SIM_NAME) ERROR_CLASSES(SIM_ERROR_NAME) END_OF_CONSTANTS };

/* clang-format on */

static inline bool is_constant(int64_t number)
{
    return number > BEFORE_CONSTANTS && number < END_OF_CONSTANTS;
}

/* The standard fixes this one. See error.h for the other codes. */
enum { SIM_SUCCESS = 0 };

/* The parts of a status. */
enum { STATUS_ENVELOPE = 1 << 0, STATUS_COUNT = 1 << 1, STATUS_ERROR = 1 << 2 };

/* Set it through status.h. */
typedef struct {
    int source, tag;
    int error;
    bool cancelled;
    uint8_t written; /* the parts that the call has set: the program's status keeps the others */
    int64_t bytes;
} status_t;

/* No object has these addresses. MPI_BOTTOM is NULL. */
#define SIM_IN_PLACE ((void *)-8)
#define SIM_STATUS_IGNORE ((status_t *)-16) /* also for an array */
#define SIM_UNWEIGHTED ((int *)-24)
#define SIM_WEIGHTS_EMPTY ((int *)-32)

/* A sum of MPI_MODE_ assertions. */
typedef struct {
    uint32_t flags; /* ASSERT_ */
    int invalid;    /* the program's value if that has other bits too, or else 0 */
} assertions_t;

/* A sum of the MPI_MODE_ constants that open a file. */
#define ACCESS_MODES(X) \
    X(RDONLY) X(RDWR) X(WRONLY) X(CREATE) X(EXCL) X(DELETE_ON_CLOSE) X(UNIQUE_OPEN) X(SEQUENTIAL) X(APPEND)
#define ACCESS_MODE_FIELD(name) bool name;
typedef struct {
    ACCESS_MODES(ACCESS_MODE_FIELD)
    bool has_other_bits;
    int given; /* the program's value */
} amode_t;

/* A DISPLACEMENT is an offset in a file, or this. */
#define SIM_DISPLACEMENT_CURRENT INT64_MIN

/* A function of the program. Only the shim knows its type. */
typedef void function_t(void);

#endif

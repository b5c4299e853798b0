#include "rank/mpi/core/binding.h"
#include "rank/runtime/heap.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CLASS_BITS = 8, MAX_SERIAL = MPI_ERR_LASTCODE >> CLASS_BITS, RECENT_COUNT = 32 };
enum { FIRST_ADDED = MPI_ERR_LASTCODE + 1 };

/* X(class without its prefix, what it means) */
#define CLASSES(X) \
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
    X(VALUE_TOO_LARGE, "value too large")

/* A class or code of the program's own. */
typedef struct {
    int class; /* MPI_UNDEFINED once it is deleted */
    char *text;
} added_t;

static added_t *added;
static int added_count;

static struct {
    int code;
    char *detail;
} recent[RECENT_COUNT];

int error_new(int class, const char *format, ...)
{
    static int serial;
    char detail[MPI_MAX_ERROR_STRING];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);

    serial = serial % MAX_SERIAL + 1;
    int slot = serial % RECENT_COUNT;
    free(recent[slot].detail);
    recent[slot].detail = heap_string(detail);
    recent[slot].code = serial << CLASS_BITS | class;
    return recent[slot].code;
}

static added_t *find_added(int code)
{
    bool exists = code >= FIRST_ADDED && code - FIRST_ADDED < added_count;
    return exists && added[code - FIRST_ADDED].class != MPI_UNDEFINED ? &added[code - FIRST_ADDED] : NULL;
}

int error_class(int code)
{
    const added_t *own = find_added(code);
    if (own)
        return own->class;
    int class = code & ((1 << CLASS_BITS) - 1);
    bool known = code >= 0 && code < FIRST_ADDED && class <= MPICH_ERR_LAST_MPIX && (class || !code);
    return known ? class : MPI_ERR_UNKNOWN;
}

/* Returns the name of a class. */
static const char *explain(int class, const char **meaning_p)
{
    switch (class) {
#define EXPLAIN(name, meaning) \
    case MPI_ERR_##name: \
        *meaning_p = meaning; \
        return "MPI_ERR_" #name;
        CLASSES(EXPLAIN)
    case MPI_SUCCESS:
        *meaning_p = "no error";
        return "MPI_SUCCESS";
    default:
        return explain(MPI_ERR_UNKNOWN, meaning_p);
    }
}

void error_describe(int code, char text[MPI_MAX_ERROR_STRING])
{
    const added_t *own = find_added(code);
    if (own) {
        snprintf(text, MPI_MAX_ERROR_STRING, "%s", own->text ? own->text : "");
        return;
    }
    const char *detail, *name = explain(error_class(code), &detail);
    int slot = (unsigned)code >> CLASS_BITS & (RECENT_COUNT - 1);
    if (recent[slot].detail && recent[slot].code == code)
        detail = recent[slot].detail;
    snprintf(text, MPI_MAX_ERROR_STRING, "%s: %s", name, detail);
}

int error_last_used(void)
{
    return MPI_ERR_LASTCODE + added_count;
}

int impl_Error_class(int code, int *class)
{
    REQUIRE_POINTER(class);
    *class = error_class(code);
    return MPI_SUCCESS;
}

int impl_Error_string(int code, char *string, int *length)
{
    REQUIRE_POINTER(string);
    REQUIRE_POINTER(length);
    error_describe(code, string);
    *length = strlen(string);
    return MPI_SUCCESS;
}

static int add(int class)
{
    added = heap_resize(added, added_count + 1, sizeof *added);
    added[added_count] = (added_t){.class = class};
    return FIRST_ADDED + added_count++;
}

int impl_Add_error_class(int *class)
{
    REQUIRE_POINTER(class);
    *class = add(FIRST_ADDED + added_count);
    return MPI_SUCCESS;
}

int impl_Add_error_code(int class, int *code)
{
    REQUIRE_POINTER(code);
    if (error_class(class) != class)
        return fail(MPI_ERR_ARG, "%d is not an error class", class);
    *code = add(class);
    return MPI_SUCCESS;
}

static int get_added(int code, added_t **own_p)
{
    *own_p = find_added(code);
    return *own_p ? MPI_SUCCESS : fail(MPI_ERR_ARG, "%d is not an error code that the program has added", code);
}

int impl_Add_error_string(int code, const char *string)
{
    added_t *own;
    REQUIRE_POINTER(string);
    TRY(get_added(code, &own));
    free(own->text);
    own->text = heap_string(string);
    return MPI_SUCCESS;
}

int impl_Delete_error_string(int code)
{
    added_t *own;
    TRY(get_added(code, &own));
    free(own->text);
    own->text = NULL;
    return MPI_SUCCESS;
}

int impl_Delete_error_code(int code)
{
    TRY(impl_Delete_error_string(code));
    added[code - FIRST_ADDED].class = MPI_UNDEFINED;
    while (added_count > 0 && added[added_count - 1].class == MPI_UNDEFINED)
        added_count--;
    return MPI_SUCCESS;
}

/* What Open MPI's Fortran and C++ libraries use of libmpi beyond the standard, except for objects and attributes. A
 * function here may leave out its last parameters. */
#include "rank/abi/openmpi/abi.h"

#include <dlfcn.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

/* The common blocks of MPI_IN_PLACE and its kin. Only their addresses matter. */
EXPORT char mpi_fortran_argv_null_, mpi_fortran_argvs_null_;
EXPORT int mpi_fortran_bottom_, mpi_fortran_in_place_, mpi_fortran_errcodes_ignore_;
EXPORT int mpi_fortran_unweighted_, mpi_fortran_weights_empty_;
EXPORT MPI_Fint mpi_fortran_status_ignore_[6], mpi_fortran_statuses_ignore_[6];

MPI_Fint *MPI_F_STATUS_IGNORE = mpi_fortran_status_ignore_, *MPI_F_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;
EXPORT MPI_Fint *MPI_F08_STATUS_IGNORE = mpi_fortran_status_ignore_;
EXPORT MPI_Fint *MPI_F08_STATUSES_IGNORE = mpi_fortran_statuses_ignore_;

EXPORT _Alignas(int64_t) MPI_Status ompi_status_empty = {.MPI_SOURCE = MPI_ANY_SOURCE, .MPI_TAG = MPI_ANY_TAG};

/* With these the bindings leave all checks to the library, and have no error codes of their own to translate. */
enum { STATE_INITIALIZED = 2 };
EXPORT bool ompi_mpi_param_check = false;
EXPORT int ompi_mpi_state = STATE_INITIALIZED, ompi_instance_count = 1, ompi_errcode_intern_lastused = 0;
EXPORT uint64_t ompi_errcodes_intern[16];

/* A list that the bindings append to, and that nobody reads. Any link of it leads to memory that they may write. */
EXPORT void *ompi_registered_datareps[16] = {[0 ... 15] = ompi_registered_datareps};

/* Only its address matters. */
static void no_conversion(void)
{
}
EXPORT_TO_FORTRAN(MPI_CONVERSION_FN_NULL, mpi_conversion_fn_null, no_conversion);

int own_Comm_split_type(MPI_Comm comm, int type, int key, MPI_Info info, MPI_Comm *newcomm)
{
    comm_handle_t part;
    REQUIRE_POINTER(newcomm);
    if (type == OMPI_COMM_TYPE_HOST || type == OMPI_COMM_TYPE_BOARD)
        type = MPI_COMM_TYPE_SHARED;
    else if (type >= OMPI_COMM_TYPE_HWTHREAD && type <= OMPI_COMM_TYPE_CLUSTER)
        type = MPI_COMM_TYPE_HW_UNGUIDED;
    TRY(core.impl_Comm_split_type(comm_to_core(comm), split_type_to_core(type), key, info_to_core(info), &part));
    *newcomm = comm_to_abi(part);
    return MPI_SUCCESS;
}

/* Errors and operations */

typedef enum { FOR_COMM = 1, FOR_WINDOW, FOR_FILE, FOR_SESSION } errhandler_type_t;
/* Version 5 has no C++, and gives this number to Fortran. */
enum { IN_CXX = 1 };

EXPORT MPI_Errhandler ompi_errhandler_create(errhandler_type_t type, function_t *function, int language)
{
    static const char cxx_proxies[][40] = {[FOR_COMM] = "ompi_mpi_cxx_comm_errhandler_invoke",
                                           [FOR_WINDOW] = "ompi_mpi_cxx_win_errhandler_invoke",
                                           [FOR_FILE] = "ompi_mpi_cxx_file_errhandler_invoke"};
    errhandler_handle_t handle;
    core.binding_use_abi(&abi);
    SHIM_LOCK;
    __typeof__(core.impl_Comm_create_errhandler) creators[] = {[FOR_COMM] = core.impl_Comm_create_errhandler,
                                                               [FOR_WINDOW] = core.impl_Win_create_errhandler,
                                                               [FOR_FILE] = core.impl_File_create_errhandler,
                                                               [FOR_SESSION] = core.impl_Session_create_errhandler};
    if (creators[type](function, &handle) != MPI_SUCCESS)
        return MPI_ERRHANDLER_NULL;
    callback_t *callback = core.errhandler_callback(handle);
    /* The bindings store it in the stand-in next, where it would not last. */
    if (language == IN_CXX && type <= FOR_FILE)
        callback->proxy = (function_t *)dlsym(RTLD_DEFAULT, cxx_proxies[type]);
    callback->is_fortran = !callback->proxy;
    return errhandler_to_abi(handle);
}

EXPORT int ompi_errhandler_invoke(void *errhandler, void *object, int type, int code)
{
    (void)errhandler, (void)type;
    core.binding_use_abi(&abi);
    SHIM_LOCK;
    return shim_raise(CALL_NONE, object == MPI_FILE_NULL ? HANDLE_NO_FILE : comm_to_core(object), code);
}

EXPORT void ompi_mpi_errors_are_fatal_comm_handler(void)
{
    ompi_errhandler_invoke(NULL, NULL, 0, MPI_ERR_OTHER);
}

static int handle_error_in_cxx(callback_t handler, handle_kind_t kind, uintptr_t object, int code)
{
    (void)kind;
    if (handler.function) {
        ((void (*)(void *, int *, const char *, function_t *))handler.proxy)(&object, &code, "", handler.function);
        return code;
    }
    void (*throw_exception)(int *) = (void (*)(int *))dlsym(RTLD_DEFAULT, "ompi_mpi_cxx_throw_exception");
    if (throw_exception)
        throw_exception(&code);
    return code;
}

/* The operation was created with the proxy for its function. */
EXPORT void ompi_op_set_cxx_callback(MPI_Op op, function_t *function)
{
    SHIM_LOCK;
    callback_t *callback = core.op_callback(op_to_core(op));
    if (callback)
        *callback = (callback_t){.function = function, .proxy = callback->function};
}

static void reduce_in_cxx(callback_t operation, void *in, void *inout, int count, MPI_Datatype datatype)
{
    ((void (*)(void *, void *, int *, MPI_Datatype *, function_t *))operation.proxy)(in, inout, &count, &datatype,
                                                                                     operation.function);
}

const proxies_t proxies = {copy_in_cxx, delete_in_cxx, handle_error_in_cxx, reduce_in_cxx};

/* Datatypes and topologies */

EXPORT MPI_Datatype ompi_datatype_match_size(int size, uint16_t kind)
{
    enum { INTEGER = 0x1000, REAL = 0x2000 };
    int class = kind == INTEGER ? SIM_TYPECLASS_INTEGER : kind == REAL ? SIM_TYPECLASS_REAL : SIM_TYPECLASS_COMPLEX;
    type_handle_t type = HANDLE_NULL;
    core.binding_require_running(&abi, CALL_Type_match_size);
    SHIM_LOCK;
    core.impl_Type_match_size(class, size, &type);
    return type_to_abi(type);
}

EXPORT int ompi_fortran_neighbor_count(MPI_Comm comm, int *sources, int *destinations)
{
    SHIM_LOCK;
    *sources = core.source_count(comm_to_core(comm));
    *destinations = core.destination_count(comm_to_core(comm));
    return MPI_SUCCESS;
}

/* Strings. Fortran's are padded with blanks. */

EXPORT int ompi_fortran_string_f2c(const char *padded, int length, char **string_p)
{
    for (; length > 0 && *padded == ' '; length--)
        padded++;
    while (length > 0 && padded[length - 1] == ' ')
        length--;
    *string_p = memcpy(core.heap_alloc(length + 1), padded, length);
    (*string_p)[length] = '\0';
    return MPI_SUCCESS;
}

EXPORT int ompi_fortran_string_c2f(const char *string, char *padded, int length)
{
    size_t used = strnlen(string, length);
    memcpy(padded, string, used);
    memset(padded + used, ' ', length - used);
    return MPI_SUCCESS;
}

/* Only spawning has lists of arguments, and it is refused without a look at them. */
EXPORT int ompi_fortran_argv_blank_f2c(const char *array, int length, int stride, char ***list_p)
{
    (void)array, (void)length, (void)stride;
    *list_p = NULL;
    return MPI_SUCCESS;
}

EXPORT int ompi_fortran_argv_count_f2c(const char *array, int count, int length, int stride, char ***list_p)
{
    (void)count;
    return ompi_fortran_argv_blank_f2c(array, length, stride, list_p);
}

EXPORT int ompi_fortran_multiple_argvs_f2c(int count, const char *array, int length, char ****lists_p)
{
    (void)count, (void)array, (void)length;
    *lists_p = NULL;
    return MPI_SUCCESS;
}

/* Version 5 gets keys and values as counted objects. It frees one after the destructors that its class lists. */
typedef struct {
    const void *class;
    int references;
    size_t length;
    char unused, text[];
} counted_string_t;

static counted_string_t *counted_string(const char *text)
{
    static const void *const no_destructors[1];
    static const void *const class[16] = {[0 ... 15] = no_destructors};
    counted_string_t *string = core.heap_alloc(sizeof *string + strlen(text) + 1);
    *string = (counted_string_t){.class = class, .references = 1, .length = strlen(text)};
    memcpy(string->text, text, string->length + 1);
    return string;
}

EXPORT int ompi_info_get_valuelen(MPI_Info info, const char *key, int *length, int *flag)
{
    core.binding_use_abi(&abi);
    SHIM_LOCK;
    return shim_raise(CALL_Info_get, HANDLE_NULL, core.impl_Info_get_valuelen(info_to_core(info), key, length, flag));
}

EXPORT int ompi_info_get(MPI_Info info, const char *key, counted_string_t **value_p, int *flag)
{
    SHIM_LOCK;
    TRY(ompi_info_get_valuelen(info, key, &(int){0}, flag));
    if (*flag)
        *value_p = counted_string(core.info_value(info_to_core(info), key));
    return MPI_SUCCESS;
}

EXPORT int ompi_info_get_nthkey(MPI_Info info, int n, counted_string_t **key_p)
{
    char key[MPI_MAX_INFO_KEY + 1];
    *key_p = NULL;
    core.binding_use_abi(&abi);
    SHIM_LOCK;
    TRY(shim_raise(CALL_Info_get_nthkey, HANDLE_NULL, core.impl_Info_get_nthkey(info_to_core(info), n, key)));
    *key_p = counted_string(key);
    return MPI_SUCCESS;
}

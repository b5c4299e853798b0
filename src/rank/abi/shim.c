/* What a shim tells the library of its ABI, and the functions that only need an ABI's values. It is compiled once for
 * each ABI. */
#include ABI_HEADER

#include <stdio.h>
#include <string.h>

#define CONSTANT(name) MPI_##name,
#define ERROR_CLASS(name, meaning) MPI_ERR_##name,
static const int constants[] = {ALL_CONSTANTS(CONSTANT) ERROR_CLASSES(ERROR_CLASS)};

int abi_constant(int number)
{
    return is_constant(number) ? constants[number - BEFORE_CONSTANTS - 1] : number;
}

#define CASE_KIND(kind, KIND, type, null) \
    case HANDLE_##KIND: \
        return (uintptr_t)kind##_to_abi(handle);

uintptr_t handle_to_abi(handle_kind_t kind, handle_t handle)
{
    switch (kind) {
        HANDLE_KINDS(CASE_KIND)
    default:
        return 0;
    }
}

unsigned abi_handle(handle_kind_t kind, handle_t handle)
{
    return (unsigned)handle_to_abi(kind, handle);
}

const abi_t abi = {.name = ABI_NAME,
                   .profile = ABI_PROFILE,
                   .limits = {.object_name = MPI_MAX_OBJECT_NAME,
                              .processor_name = MPI_MAX_PROCESSOR_NAME,
                              .error_string = MPI_MAX_ERROR_STRING,
                              .info_key = MPI_MAX_INFO_KEY,
                              .info_value = MPI_MAX_INFO_VAL,
                              .bsend_overhead = MPI_BSEND_OVERHEAD,
                              .last_error_class = LAST_ERROR_CLASS,
                              .last_error_code = MPI_ERR_LASTCODE,
                              .automatic_buffer = MPI_BUFFER_AUTOMATIC},
                   .refused = refused_calls,
                   .open = abi_open,
                   .constant = abi_constant,
                   .handle = abi_handle,
                   .copy_attribute = abi_copy_attribute,
                   .delete_attribute = abi_delete_attribute,
                   .query_request = abi_query_request,
                   .cancel_request = abi_cancel_request,
                   .free_request = abi_free_request,
                   .handle_error = abi_handle_error,
                   .reduce = abi_reduce};

static int give_version(int *major_p, int *minor_p, int major, int minor)
{
    if (!major_p || !minor_p)
        return fail(SIM_ERR_ARG, "the version is a null pointer");
    *major_p = major;
    *minor_p = minor;
    return MPI_SUCCESS;
}

int own_Get_version(int *version, int *subversion)
{
    return give_version(version, subversion, MPI_VERSION, MPI_SUBVERSION);
}

int own_Abi_get_version(int *major, int *minor)
{
    return give_version(major, minor, STANDARD_ABI_VERSION, STANDARD_ABI_SUBVERSION);
}

int own_Get_library_version(char *version, int *length)
{
    REQUIRE_POINTER(version);
    REQUIRE_POINTER(length);
    *length = snprintf(version, MPI_MAX_LIBRARY_VERSION_STRING, "%s", LIBRARY_VERSION);
    return MPI_SUCCESS;
}

/* A status has the same bytes in every language. */
static int convert_status(const void *from, void *to)
{
    if (!from || !to || abi_status_is_ignored(from) || abi_status_is_ignored(to))
        return fail(SIM_ERR_ARG, "a status that is null or ignored cannot be converted");
    memcpy(to, from, sizeof(MPI_Status));
    return MPI_SUCCESS;
}

#define STATUS_CONVERSION(name) \
    int own_Status_##name(const void *from, void *to) \
    { \
        return convert_status(from, to); \
    }

STATUS_CONVERSION(c2f)
STATUS_CONVERSION(f2c)
STATUS_CONVERSION(c2f08)
STATUS_CONVERSION(f082c)
STATUS_CONVERSION(f2f08)
STATUS_CONVERSION(f082f)

int shim_raise(call_t call, handle_t culprit, int code)
{
    if (code == MPI_SUCCESS)
        return code;
    SHIM_LOCK;
    return core.errhandler_raise(call, handle_kind(culprit) == HANDLE_TYPE ? HANDLE_NULL : culprit, code, NULL);
}

static int find(handle_kind_t kind, handle_t handle, object_t **object_p)
{
    return (kind == HANDLE_TYPE ? core.datatype_get_object : core.object_get)(kind, handle, object_p);
}

int shim_get_attribute(handle_kind_t kind, handle_t handle, int keyval, void *value, int *flag, value_form_t form)
{
    object_t *object;
    SHIM_LOCK;
    TRY(find(kind, handle, &object));
    return core.attribute_get(object, keyval_to_core(keyval), value, flag, form);
}

int shim_set_attribute(handle_kind_t kind, handle_t handle, int keyval, void *value, value_form_t form)
{
    object_t *object;
    SHIM_LOCK;
    TRY(find(kind, handle, &object));
    return core.attribute_set(object, keyval_to_core(keyval), value, form);
}

/* A handle's number is the same for Fortran and for MPI 5's conversions. */
#define INTEGER_CONVERSIONS(Kind, KIND, type) \
    MPI_FUNCTION(int, MPI_##Kind##_toint, (type handle)) \
    { \
        return handle_to_integer(HANDLE_##KIND, (uintptr_t)handle); \
    } \
    MPI_FUNCTION(type, MPI_##Kind##_fromint, (int number)) \
    { \
        return (type)handle_from_integer(HANDLE_##KIND, number); \
    } \
    MPI_SYNONYM(MPI_##Kind##_c2f, MPI_##Kind##_toint); \
    MPI_SYNONYM(MPI_##Kind##_f2c, MPI_##Kind##_fromint);

INTEGER_CONVERSIONS(Comm, COMM, MPI_Comm)
INTEGER_CONVERSIONS(Group, GROUP, MPI_Group)
INTEGER_CONVERSIONS(Type, TYPE, MPI_Datatype)
INTEGER_CONVERSIONS(Op, OP, MPI_Op)
INTEGER_CONVERSIONS(Info, INFO, MPI_Info)
INTEGER_CONVERSIONS(Win, WINDOW, MPI_Win)
INTEGER_CONVERSIONS(Request, REQUEST, MPI_Request)
INTEGER_CONVERSIONS(Message, MESSAGE, MPI_Message)
INTEGER_CONVERSIONS(Errhandler, ERRHANDLER, MPI_Errhandler)
INTEGER_CONVERSIONS(File, FILE, MPI_File)
INTEGER_CONVERSIONS(Session, SESSION, MPI_Session)

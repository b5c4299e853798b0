/* Attributes in Open MPI's languages: its predefined callbacks, and what its Fortran and C++ libraries call. */
#include "rank/abi/openmpi/abi.h"

#pragma GCC diagnostic ignored "-Wmissing-prototypes"

int OMPI_C_MPI_COMM_DUP_FN(void *object, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)object, (void)keyval, (void)state;
    *(void **)copy = value;
    *flag = true;
    return MPI_SUCCESS;
}

static int copy_nothing(void *object, int keyval, void *state, void *value, void *copy, int *flag)
{
    (void)object, (void)keyval, (void)state, (void)value, (void)copy;
    *flag = false;
    return MPI_SUCCESS;
}

static int delete_nothing(void *object, int keyval, void *value, void *state)
{
    (void)object, (void)keyval, (void)value, (void)state;
    return MPI_SUCCESS;
}

static void fortran_copy_address(void *object, void *keyval, void *state, const MPI_Aint *value, MPI_Aint *copy,
                                 int *flag, int *error)
{
    (void)object, (void)keyval, (void)state;
    *copy = *value;
    *flag = true;
    *error = MPI_SUCCESS;
}

static void fortran_copy_integer(void *object, void *keyval, void *state, const int *value, int *copy, int *flag,
                                 int *error)
{
    (void)object, (void)keyval, (void)state;
    *copy = *value;
    *flag = true;
    *error = MPI_SUCCESS;
}

static void fortran_copy_nothing(void *object, void *keyval, void *state, void *value, void *copy, int *flag,
                                 int *error)
{
    (void)object, (void)keyval, (void)state, (void)value, (void)copy;
    *flag = false;
    *error = MPI_SUCCESS;
}

static void fortran_delete_nothing(void *object, void *keyval, void *value, void *state, int *error)
{
    (void)object, (void)keyval, (void)value, (void)state;
    *error = MPI_SUCCESS;
}

#define PREDEFINED_CALLBACKS(KIND_, kind_, fortran_copy) \
    EXPORT_AS(OMPI_C_MPI_##KIND_##NULL_COPY_FN, copy_nothing); \
    EXPORT_AS(OMPI_C_MPI_##KIND_##NULL_DELETE_FN, delete_nothing); \
    EXPORT_TO_FORTRAN(MPI_##KIND_##DUP_FN, mpi_##kind_##dup_fn, fortran_copy); \
    EXPORT_TO_FORTRAN(MPI_##KIND_##NULL_COPY_FN, mpi_##kind_##null_copy_fn, fortran_copy_nothing); \
    EXPORT_TO_FORTRAN(MPI_##KIND_##NULL_DELETE_FN, mpi_##kind_##null_delete_fn, fortran_delete_nothing);

PREDEFINED_CALLBACKS(COMM_, comm_, fortran_copy_address)
PREDEFINED_CALLBACKS(TYPE_, type_, fortran_copy_address)
PREDEFINED_CALLBACKS(WIN_, win_, fortran_copy_address)
PREDEFINED_CALLBACKS(, , fortran_copy_integer)
EXPORT_AS(OMPI_C_MPI_TYPE_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);
EXPORT_AS(OMPI_C_MPI_WIN_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);
EXPORT_AS(OMPI_C_MPI_DUP_FN, OMPI_C_MPI_COMM_DUP_FN);

typedef enum { OF_COMM = 1, OF_TYPE, OF_WINDOW } attribute_type_t;

static int create_keyval(attribute_type_t type, callback_t copy, callback_t delete, int *keyval, void *state)
{
    keyval_handle_t key;
    handle_kind_t kind = type == OF_COMM ? HANDLE_COMM : type == OF_TYPE ? HANDLE_TYPE : HANDLE_WINDOW;
    core.binding_require_running(&abi, CALL_Comm_create_keyval);
    SHIM_LOCK;
    TRY(core.keyval_create(kind, copy.function, delete.function, &key, state));
    *core.keyval_callbacks(key) = (keyval_callbacks_t){copy, delete};
    *keyval = keyval_to_abi(key);
    return MPI_SUCCESS;
}

EXPORT int ompi_attr_create_keyval_aint(attribute_type_t type, function_t *copy, function_t *delete, int *keyval,
                                        MPI_Aint state)
{
    return create_keyval(type, (callback_t){.function = copy, .is_fortran = true, .is_large = true},
                         (callback_t){.function = delete, .is_fortran = true}, keyval, (void *)state);
}

EXPORT int ompi_attr_create_keyval_fint(attribute_type_t type, function_t *copy, function_t *delete, int *keyval,
                                        MPI_Fint state)
{
    return create_keyval(type, (callback_t){.function = copy, .is_fortran = true},
                         (callback_t){.function = delete, .is_fortran = true}, keyval, (void *)(intptr_t)state);
}

/* For C++, whose functions are already proxies: the program's own are in the state. */
EXPORT int ompi_attr_create_keyval(attribute_type_t type, function_t *copy, function_t *delete, int *keyval,
                                   void *state)
{
    return create_keyval(type, (callback_t){.function = copy, .proxy = copy},
                         (callback_t){.function = delete, .proxy = delete}, keyval, state);
}

static void *object_for_cxx(handle_t object)
{
    if (handle_kind(object) == HANDLE_COMM)
        stand_in_show_flags(object);
    return (void *)handle_to_abi(handle_kind(object), object);
}

int copy_in_cxx(callback_t copy, handle_t object, int keyval, void *state, attribute_value_t attribute, void **copy_p,
                int *wanted_p)
{
    return ((__typeof__(copy_nothing) *)copy.proxy)(object_for_cxx(object), keyval, state,
                                                    attribute_seen_from_c(&attribute), copy_p, wanted_p);
}

int delete_in_cxx(callback_t delete, handle_t object, int keyval, void *state, attribute_value_t attribute)
{
    return ((__typeof__(delete_nothing) *)delete.proxy)(object_for_cxx(object), keyval,
                                                        attribute_seen_from_c(&attribute), state);
}

static int get(const void *attributes, int keyval, MPI_Aint *value, int *flag)
{
    handle_t owner = stand_in_owner(attributes);
    handle_kind_t kind = owner == HANDLE_NULL ? HANDLE_COMM : handle_kind(owner);
    call_t call = kind == HANDLE_COMM   ? CALL_Comm_get_attr
                  : kind == HANDLE_TYPE ? CALL_Type_get_attr
                                        : CALL_Win_get_attr;
    core.binding_require_running(&abi, call);
    return shim_raise(call, owner, shim_get_attribute(kind, owner, keyval, value, flag, VALUE_ADDRESS_INTEGER));
}

EXPORT int ompi_attr_get_aint(const void *attributes, int keyval, MPI_Aint *value, int *flag)
{
    return get(attributes, keyval, value, flag);
}

EXPORT int ompi_attr_get_fint(const void *attributes, int keyval, MPI_Fint *value, int *flag)
{
    MPI_Aint wide = *value;
    int error = get(attributes, keyval, &wide, flag);
    *value = (MPI_Fint)wide;
    return error;
}

static int set(attribute_type_t type, void *object, int keyval, MPI_Aint value, value_form_t form)
{
    handle_kind_t kind = type == OF_COMM ? HANDLE_COMM : type == OF_TYPE ? HANDLE_TYPE : HANDLE_WINDOW;
    call_t call = type == OF_COMM ? CALL_Comm_set_attr : type == OF_TYPE ? CALL_Type_set_attr : CALL_Win_set_attr;
    handle_t owner = (type == OF_COMM ? comm_to_core : type == OF_TYPE ? type_to_core : window_to_core)(object);
    core.binding_require_running(&abi, call);
    return shim_raise(call, owner, shim_set_attribute(kind, owner, keyval, (void *)value, form));
}

EXPORT int ompi_attr_set_aint(attribute_type_t type, void *object, void *attributes, int keyval, MPI_Aint value)
{
    (void)attributes;
    return set(type, object, keyval, value, VALUE_ADDRESS_INTEGER);
}

EXPORT int ompi_attr_set_fint(attribute_type_t type, void *object, void *attributes, int keyval, MPI_Fint value)
{
    (void)attributes;
    return set(type, object, keyval, value, VALUE_INTEGER);
}

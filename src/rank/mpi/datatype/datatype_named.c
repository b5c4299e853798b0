/* The predefined datatypes. Each is built when it is first used, so that a rank starts without touching them. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/contents.h"
#include "rank/mpi/datatype/typemap.h"
#include "rank/runtime/heap.h"

typedef struct {
    type_handle_t handle;
    char name[32];
    uint8_t element, family, external_size;
    type_handle_t value, index; /* of a pair */
} description_t;

#define BASIC(name, element, family, external_size) \
    { \
        SIM_##name, "MPI_" #name, ELEMENT_##element, FAMILY_##family, external_size, 0, 0 \
    }
#define PAIR(name, element, value, index) \
    { \
        SIM_##name, "MPI_" #name, ELEMENT_##element, FAMILY_PAIR, 0, SIM_##value, SIM_##index \
    }

/* As in MPICH, characters count as integers. */
static const description_t descriptions[] = {
    BASIC(BYTE, BYTE, BYTE, 1),
    BASIC(PACKED, BYTE, NONE, 1),
    BASIC(LB, BYTE, NONE, 0),
    BASIC(UB, BYTE, NONE, 0),

    BASIC(CHAR, INT8, C_INTEGER, 1),
    BASIC(SIGNED_CHAR, INT8, C_INTEGER, 1),
    BASIC(UNSIGNED_CHAR, UINT8, C_INTEGER, 1),
    BASIC(WCHAR, UINT32, NONE, 2),
    BASIC(SHORT, INT16, C_INTEGER, 2),
    BASIC(UNSIGNED_SHORT, UINT16, C_INTEGER, 2),
    BASIC(INT, INT32, C_INTEGER, 4),
    BASIC(UNSIGNED, UINT32, C_INTEGER, 4),
    BASIC(LONG, INT64, C_INTEGER, 4),
    BASIC(UNSIGNED_LONG, UINT64, C_INTEGER, 4),
    BASIC(LONG_LONG_INT, INT64, C_INTEGER, 8),
    BASIC(UNSIGNED_LONG_LONG, UINT64, C_INTEGER, 8),
    BASIC(INT8_T, INT8, C_INTEGER, 1),
    BASIC(INT16_T, INT16, C_INTEGER, 2),
    BASIC(INT32_T, INT32, C_INTEGER, 4),
    BASIC(INT64_T, INT64, C_INTEGER, 8),
    BASIC(UINT8_T, UINT8, C_INTEGER, 1),
    BASIC(UINT16_T, UINT16, C_INTEGER, 2),
    BASIC(UINT32_T, UINT32, C_INTEGER, 4),
    BASIC(UINT64_T, UINT64, C_INTEGER, 8),
    BASIC(AINT, INT64, FORTRAN_INTEGER, 8),
    BASIC(OFFSET, INT64, FORTRAN_INTEGER, 8),
    BASIC(COUNT, INT64, FORTRAN_INTEGER, 8),
    BASIC(FLOAT, FLOAT, REAL, 4),
    BASIC(DOUBLE, DOUBLE, REAL, 8),
    BASIC(LONG_DOUBLE, LONG_DOUBLE, REAL, 16),
    {SIM_C_FLOAT16, "MPIX_C_FLOAT16", ELEMENT_UINT16, FAMILY_NONE, 2, 0, 0},
    BASIC(C_BOOL, UINT8, LOGICAL, 1),
    BASIC(C_COMPLEX, FLOAT_COMPLEX, COMPLEX, 8),
    BASIC(C_DOUBLE_COMPLEX, DOUBLE_COMPLEX, COMPLEX, 16),
    BASIC(C_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, COMPLEX, 32),

    BASIC(CXX_BOOL, UINT8, LOGICAL, 1),
    BASIC(CXX_FLOAT_COMPLEX, FLOAT_COMPLEX, COMPLEX, 8),
    BASIC(CXX_DOUBLE_COMPLEX, DOUBLE_COMPLEX, COMPLEX, 16),
    BASIC(CXX_LONG_DOUBLE_COMPLEX, LONG_DOUBLE_COMPLEX, COMPLEX, 32),

    BASIC(CHARACTER, INT8, FORTRAN_INTEGER, 1),
    BASIC(LOGICAL, INT32, LOGICAL, 4),
    BASIC(INTEGER, INT32, FORTRAN_INTEGER, 4),
    BASIC(INTEGER1, INT8, FORTRAN_INTEGER, 1),
    BASIC(INTEGER2, INT16, FORTRAN_INTEGER, 2),
    BASIC(INTEGER4, INT32, FORTRAN_INTEGER, 4),
    BASIC(INTEGER8, INT64, FORTRAN_INTEGER, 8),
    BASIC(REAL, FLOAT, REAL, 4),
    BASIC(DOUBLE_PRECISION, DOUBLE, REAL, 8),
    BASIC(REAL4, FLOAT, REAL, 4),
    BASIC(REAL8, DOUBLE, REAL, 8),
    BASIC(REAL16, QUAD, REAL, 16),
    BASIC(COMPLEX, FLOAT_COMPLEX, COMPLEX, 8),
    BASIC(DOUBLE_COMPLEX, DOUBLE_COMPLEX, COMPLEX, 16),
    BASIC(COMPLEX8, FLOAT_COMPLEX, COMPLEX, 8),
    BASIC(COMPLEX16, DOUBLE_COMPLEX, COMPLEX, 16),
    BASIC(COMPLEX32, QUAD_COMPLEX, COMPLEX, 32),
    BASIC(LOGICAL1, INT8, LOGICAL, 1),
    BASIC(LOGICAL2, INT16, LOGICAL, 2),
    BASIC(LOGICAL4, INT32, LOGICAL, 4),
    BASIC(LOGICAL8, INT64, LOGICAL, 8),

    /* These can be moved, but not reduced. */
    BASIC(LOGICAL16, QUAD, NONE, 16),
    BASIC(INTEGER16, QUAD, NONE, 16),
    BASIC(REAL2, UINT16, NONE, 2),
    BASIC(COMPLEX4, UINT32, NONE, 4),
    {SIM_BFLOAT16, "MPIX_BFLOAT16", ELEMENT_UINT16, FAMILY_NONE, 2, 0, 0},

    PAIR(SHORT_INT, SHORT_INT, SHORT, INT),
    PAIR(2INT, INT_INT, INT, INT),
    PAIR(LONG_INT, LONG_INT, LONG, INT),
    PAIR(FLOAT_INT, FLOAT_INT, FLOAT, INT),
    PAIR(DOUBLE_INT, DOUBLE_INT, DOUBLE, INT),
    PAIR(LONG_DOUBLE_INT, LONG_DOUBLE_INT, LONG_DOUBLE, INT),
    PAIR(2INTEGER, INT_INT, INTEGER, INTEGER),
    PAIR(2REAL, FLOAT_FLOAT, REAL, REAL),
    PAIR(2DOUBLE_PRECISION, DOUBLE_DOUBLE, DOUBLE_PRECISION, DOUBLE_PRECISION),
};

static void shape_basic(datatype_t *type, const description_t *description)
{
    type->fixed_lower = description->handle == SIM_LB;
    type->fixed_upper = description->handle == SIM_UB;
    type->alignment = 1;
    if (type->fixed_lower || type->fixed_upper)
        return;
    type->size = type->extent = type->true_high = element_size(type->element);
    type->alignment = type->family == FAMILY_COMPLEX ? type->size / 2 : type->size;
    type->external_size = description->external_size;
    type->element_count = type->blocks = type->step_count = 1;
    type->steps = heap_copy(&(layout_step_t){.count = 1, .length = type->size}, sizeof(layout_step_t));
}

/* As C lays out a struct of the two. */
static void shape_pair(datatype_t *type, datatype_t *value, datatype_t *index)
{
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the table has both parts of each pair */
    type->alignment = value->size > index->size ? value->size : index->size;
    type->size = value->size + index->size;
    type->extent = 2 * type->alignment;
    type->true_high = type->alignment + index->size;
    type->external_size = value->external_size + index->external_size;
    type->element_count = 2;

    typemap_t typemap = {0};
    typemap_repeat(&typemap, value->steps, 1, 0, 1, 0);
    typemap_repeat(&typemap, index->steps, 1, type->alignment, 1, 0);
    typemap_finish(&typemap);
    type->steps = typemap.steps;
    type->blocks = type->step_count = typemap.step_count;

    type->contents = contents_new(SIM_COMBINER_NAMED, 2);
    type->contents->constituents[0] = (constituent_t){value, 1};
    type->contents->constituents[1] = (constituent_t){index, 1};
}

static datatype_t *build(const description_t *description)
{
    datatype_t *type = heap_alloc(sizeof *type);
    *type = (datatype_t){.object = {.handle = description->handle, .name = heap_string(description->name)},
                         .predefined = true,
                         .committed = true,
                         .basic = description->handle,
                         .element = description->element,
                         .family = description->family};
    if (description->value)
        shape_pair(type, datatype_named(description->value), datatype_named(description->index));
    else
        shape_basic(type, description);
    return type;
}

__attribute__((cold, noinline)) static datatype_t *build_named(type_handle_t handle)
{
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++)
        if (descriptions[i].handle == handle)
            return build(&descriptions[i]);
    return NULL;
}

struct named_types {
    datatype_t *by_index[(uint32_t)END_OF_TYPES]; /* NULL until it is built */
};

datatype_t *datatype_named(type_handle_t handle)
{
    if (handle_origin(handle) != HANDLE_PREDEFINED)
        return NULL;
    datatype_t **slot = &LIBRARY_PART(named_types)->by_index[handle_index(handle)];
    return *slot ? *slot : (*slot = build_named(handle));
}

int impl_Type_get_value_index(type_handle_t value, type_handle_t index, type_handle_t *pair)
{
    datatype_t *type;
    TRY(datatype_get(value, &type));
    TRY(datatype_get(index, &type));
    REQUIRE_POINTER(pair);
    *pair = HANDLE_NULL;
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++)
        if (descriptions[i].value == value && descriptions[i].index == index)
            *pair = descriptions[i].handle;
    return SIM_SUCCESS;
}

/* Fortran's kinds, narrowest first, with their decimal precision and range. */
static const struct {
    int typeclass, precision, range;
    type_handle_t handle;
} kinds[] = {
    {SIM_TYPECLASS_INTEGER, 0, 2, SIM_INTEGER1},
    {SIM_TYPECLASS_INTEGER, 0, 4, SIM_INTEGER2},
    {SIM_TYPECLASS_INTEGER, 0, 9, SIM_INTEGER4},
    {SIM_TYPECLASS_INTEGER, 0, 18, SIM_INTEGER8},
    {SIM_TYPECLASS_REAL, 6, 37, SIM_REAL4},
    {SIM_TYPECLASS_REAL, 15, 307, SIM_REAL8},
    {SIM_TYPECLASS_REAL, LDBL_DIG, 4931, SIM_LONG_DOUBLE},
    {SIM_TYPECLASS_REAL, 33, 4931, SIM_REAL16},
    {SIM_TYPECLASS_COMPLEX, 6, 37, SIM_COMPLEX8},
    {SIM_TYPECLASS_COMPLEX, 15, 307, SIM_COMPLEX16},
    {SIM_TYPECLASS_COMPLEX, LDBL_DIG, 4931, SIM_C_LONG_DOUBLE_COMPLEX},
    {SIM_TYPECLASS_COMPLEX, 33, 4931, SIM_COMPLEX32},
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

int impl_Type_match_size(int typeclass, int size, type_handle_t *datatype)
{
    REQUIRE_POINTER(datatype);
    /* From the widest, because REAL*16 is the quadruple kind and not the extended one. */
    for (int i = KIND_COUNT - 1; i >= 0; i--)
        if (kinds[i].typeclass == typeclass && datatype_named(kinds[i].handle)->size == size) {
            *datatype = kinds[i].handle;
            return SIM_SUCCESS;
        }
    /* These have no kind above, since they cannot be reduced. */
    type_handle_t other = typeclass == SIM_TYPECLASS_INTEGER ? SIM_INTEGER16
                          : typeclass == SIM_TYPECLASS_REAL  ? SIM_REAL2
                                                             : SIM_COMPLEX4;
    if (is_constant(typeclass) && datatype_named(other)->size == size) {
        *datatype = other;
        return SIM_SUCCESS;
    }
    return fail(SIM_ERR_ARG, "no datatype of class %d has %d bytes", abi_constant(typeclass), size);
}

/* A predefined type that is `model` with other contents. */
static type_handle_t add_kind(datatype_t *model, int combiner, int precision, int range)
{
    datatype_t *type = heap_copy(model, sizeof *model);
    type->object = (object_t){0};
    type->contents = contents_new(combiner, 1);
    type->contents->constituents[0] = (constituent_t){model, 1};
    if (combiner != SIM_COMBINER_F90_INTEGER)
        contents_record_constants(type->contents, &precision, 1);
    contents_record_constants(type->contents, &range, 1);
    return datatype_register(type);
}

/* Those that the program has asked for, since the same arguments must give the same handle. */
typedef struct fortran_kinds {
    struct selection {
        int combiner, precision, range;
        type_handle_t handle;
    } * selections;
    int count;
} fortran_kinds_t;

static int select_kind(int typeclass, int combiner, int precision, int range, type_handle_t *datatype)
{
    REQUIRE_POINTER(datatype);
    fortran_kinds_t *known = LIBRARY_PART(fortran_kinds);
    for (const struct selection *old = known->selections; old < known->selections + known->count; old++)
        if (old->combiner == combiner && old->precision == precision && old->range == range) {
            *datatype = old->handle;
            return SIM_SUCCESS;
        }
    for (int i = 0; i < KIND_COUNT; i++)
        if (kinds[i].typeclass == typeclass && kinds[i].precision >= precision && kinds[i].range >= range) {
            *datatype = add_kind(datatype_named(kinds[i].handle), combiner, precision, range);
            known->selections = heap_resize(known->selections, known->count + 1, sizeof *known->selections);
            known->selections[known->count++] = (struct selection){combiner, precision, range, *datatype};
            return SIM_SUCCESS;
        }
    return fail(SIM_ERR_ARG, "no Fortran kind has that precision and range");
}

int impl_Type_create_f90_integer(int range, type_handle_t *datatype)
{
    return select_kind(SIM_TYPECLASS_INTEGER, SIM_COMBINER_F90_INTEGER, 0, range, datatype);
}

int impl_Type_create_f90_real(int precision, int range, type_handle_t *datatype)
{
    return select_kind(SIM_TYPECLASS_REAL, SIM_COMBINER_F90_REAL, precision, range, datatype);
}

int impl_Type_create_f90_complex(int precision, int range, type_handle_t *datatype)
{
    return select_kind(SIM_TYPECLASS_COMPLEX, SIM_COMBINER_F90_COMPLEX, precision, range, datatype);
}

/* The predefined datatypes. Each is built when it is first used, so that a rank starts without touching them. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/recipe.h"
#include "rank/mpi/datatype/sketch.h"
#include "rank/runtime/heap.h"

typedef struct {
    MPI_Datatype handle;
    char name[32];
    uint8_t element, family, external_size;
    MPI_Datatype value, index; /* of a pair */
} description_t;

#define BASIC(name, element, family, external_size) \
    { \
        MPI_##name, "MPI_" #name, ELEMENT_##element, FAMILY_##family, external_size, 0, 0 \
    }
#define PAIR(name, element, value, index) \
    { \
        MPI_##name, "MPI_" #name, ELEMENT_##element, FAMILY_PAIR, 0, MPI_##value, MPI_##index \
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
    {MPIX_C_FLOAT16, "MPIX_C_FLOAT16", ELEMENT_UINT16, FAMILY_NONE, 2, 0, 0},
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
    type->fixed_lower = description->handle == MPI_LB;
    type->fixed_upper = description->handle == MPI_UB;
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

    sketch_t sketch = {0};
    sketch_repeat(&sketch, value->steps, 1, 0, 1, 0);
    sketch_repeat(&sketch, index->steps, 1, type->alignment, 1, 0);
    sketch_finish(&sketch);
    type->steps = sketch.steps;
    type->blocks = type->step_count = sketch.step_count;

    type->recipe = recipe_new(MPI_COMBINER_NAMED, 2);
    type->recipe->ingredients[0] = (ingredient_t){value, 1};
    type->recipe->ingredients[1] = (ingredient_t){index, 1};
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

__attribute__((cold, noinline)) static datatype_t *build_named(MPI_Datatype handle)
{
    for (size_t i = 0; i < sizeof descriptions / sizeof *descriptions; i++)
        if (descriptions[i].handle == handle)
            return build(&descriptions[i]);
    return NULL;
}

datatype_t *datatype_named(MPI_Datatype handle)
{
    /* By the handle's low byte. The five pairs whose handles look derived have the upper half. */
    static datatype_t *built[256];
    datatype_t **slot = &built[(handle & 0x7f) | (handle < 0 ? 0x80 : 0)];
    if (!*slot)
        return *slot = build_named(handle);
    return (*slot)->object.handle == handle ? *slot : NULL;
}

/* Fortran's kinds, narrowest first, with their decimal precision and range. */
static const struct {
    int typeclass, precision, range;
    MPI_Datatype handle;
} kinds[] = {
    {MPI_TYPECLASS_INTEGER, 0, 2, MPI_INTEGER1},
    {MPI_TYPECLASS_INTEGER, 0, 4, MPI_INTEGER2},
    {MPI_TYPECLASS_INTEGER, 0, 9, MPI_INTEGER4},
    {MPI_TYPECLASS_INTEGER, 0, 18, MPI_INTEGER8},
    {MPI_TYPECLASS_REAL, 6, 37, MPI_REAL4},
    {MPI_TYPECLASS_REAL, 15, 307, MPI_REAL8},
    {MPI_TYPECLASS_REAL, LDBL_DIG, 4931, MPI_LONG_DOUBLE},
    {MPI_TYPECLASS_REAL, 33, 4931, MPI_REAL16},
    {MPI_TYPECLASS_COMPLEX, 6, 37, MPI_COMPLEX8},
    {MPI_TYPECLASS_COMPLEX, 15, 307, MPI_COMPLEX16},
    {MPI_TYPECLASS_COMPLEX, LDBL_DIG, 4931, MPI_C_LONG_DOUBLE_COMPLEX},
    {MPI_TYPECLASS_COMPLEX, 33, 4931, MPI_COMPLEX32},
};
enum { KIND_COUNT = sizeof kinds / sizeof *kinds };

int impl_Type_match_size(int typeclass, int size, MPI_Datatype *datatype)
{
    REQUIRE_POINTER(datatype);
    /* From the widest, because REAL*16 is the quadruple kind and not the extended one. */
    for (int i = KIND_COUNT - 1; i >= 0; i--)
        if (kinds[i].typeclass == typeclass && datatype_named(kinds[i].handle)->size == size) {
            *datatype = kinds[i].handle;
            return MPI_SUCCESS;
        }
    return fail(MPI_ERR_ARG, "no datatype of class %d has %d bytes", typeclass, size);
}

/* A predefined type that is `model` under another recipe. */
static MPI_Datatype add_kind(datatype_t *model, int combiner, int precision, int range)
{
    datatype_t *type = heap_copy(model, sizeof *model);
    type->object = (object_t){0};
    type->recipe = recipe_new(combiner, 1);
    type->recipe->ingredients[0] = (ingredient_t){model, 1};
    if (combiner != MPI_COMBINER_F90_INTEGER)
        recipe_record_one(type->recipe, SHELF_INTEGERS, precision);
    recipe_record_one(type->recipe, SHELF_INTEGERS, range);
    return datatype_register(type);
}

static int select_kind(int typeclass, int combiner, int precision, int range, MPI_Datatype *datatype)
{
    /* The same arguments must give the same handle. */
    static struct selection {
        int combiner, precision, range;
        MPI_Datatype handle;
    } * selections;
    static int count;

    REQUIRE_POINTER(datatype);
    for (const struct selection *old = selections; old < selections + count; old++)
        if (old->combiner == combiner && old->precision == precision && old->range == range) {
            *datatype = old->handle;
            return MPI_SUCCESS;
        }
    for (int i = 0; i < KIND_COUNT; i++)
        if (kinds[i].typeclass == typeclass && kinds[i].precision >= precision && kinds[i].range >= range) {
            *datatype = add_kind(datatype_named(kinds[i].handle), combiner, precision, range);
            selections = heap_resize(selections, count + 1, sizeof *selections);
            selections[count++] = (struct selection){combiner, precision, range, *datatype};
            return MPI_SUCCESS;
        }
    return fail(MPI_ERR_ARG, "no Fortran kind has that precision and range");
}

int impl_Type_create_f90_integer(int range, MPI_Datatype *datatype)
{
    return select_kind(MPI_TYPECLASS_INTEGER, MPI_COMBINER_F90_INTEGER, 0, range, datatype);
}

int impl_Type_create_f90_real(int precision, int range, MPI_Datatype *datatype)
{
    return select_kind(MPI_TYPECLASS_REAL, MPI_COMBINER_F90_REAL, precision, range, datatype);
}

int impl_Type_create_f90_complex(int precision, int range, MPI_Datatype *datatype)
{
    return select_kind(MPI_TYPECLASS_COMPLEX, MPI_COMBINER_F90_COMPLEX, precision, range, datatype);
}

/* The life of a datatype, and the questions that a program may ask of one. */
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/status.h"
#include "rank/mpi/datatype/recipe.h"

#include <limits.h>
#include <stdlib.h>

int datatype_get(MPI_Datatype handle, datatype_t **type_p)
{
    datatype_t *type = handle_find(HANDLE_DATATYPE, handle);
    if (!type)
        type = datatype_named(handle);
    if (!type)
        return fail(MPI_ERR_TYPE, "the datatype is %s",
                    handle == MPI_DATATYPE_NULL ? "MPI_DATATYPE_NULL" : "invalid or freed");
    *type_p = type;
    return MPI_SUCCESS;
}

MPI_Datatype datatype_register(datatype_t *type)
{
    /* Five predefined pairs have the first handles of derived types, up to this one. */
    if (handle_tables[HANDLE_DATATYPE].count == 0)
        handle_predefine(MPI_LONG_DOUBLE_INT, NULL);
    type->references = type->program_references = 1;
    type->object.handle = handle_new(HANDLE_DATATYPE, type);
    return type->object.handle;
}

void datatype_retain(datatype_t *type)
{
    if (!type->predefined)
        type->references++;
}

void datatype_release(datatype_t *type)
{
    if (type->predefined || --type->references > 0)
        return;
    object_destroy(&type->object);
    recipe_free(type->recipe);
    free(type->steps);
    free(type);
}

int impl_Type_commit(MPI_Datatype *datatype)
{
    datatype_t *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_get(*datatype, &type));
    type->committed = true;
    return MPI_SUCCESS;
}

int impl_Type_free(MPI_Datatype *datatype)
{
    datatype_t *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_get(*datatype, &type));
    if (type->predefined)
        return fail(MPI_ERR_TYPE, "a predefined datatype cannot be freed");
    if (type->program_references == 0)
        return fail(MPI_ERR_TYPE, "the datatype is already freed");
    if (type->program_references == 1)
        TRY(attributes_delete_all(&type->object));
    type->program_references--;
    datatype_release(type);
    *datatype = MPI_DATATYPE_NULL;
    return MPI_SUCCESS;
}

static int int_or_undefined(MPI_Count value)
{
    return value > INT_MAX ? MPI_UNDEFINED : (int)value;
}

int impl_Type_size_c(MPI_Datatype datatype, MPI_Count *size)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(size);
    *size = type->size;
    return MPI_SUCCESS;
}

int impl_Type_size(MPI_Datatype datatype, int *size)
{
    MPI_Count large;
    TRY(impl_Type_size_c(datatype, &large));
    REQUIRE_POINTER(size);
    *size = int_or_undefined(large);
    return MPI_SUCCESS;
}

int impl_Type_get_extent(MPI_Datatype datatype, MPI_Count *lower_bound, MPI_Count *extent)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(lower_bound);
    REQUIRE_POINTER(extent);
    *lower_bound = type->lower_bound;
    *extent = type->extent;
    return MPI_SUCCESS;
}

int impl_Type_get_true_extent(MPI_Datatype datatype, MPI_Count *lower_bound, MPI_Count *extent)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(lower_bound);
    REQUIRE_POINTER(extent);
    *lower_bound = type->true_low;
    *extent = type->true_high - type->true_low;
    return MPI_SUCCESS;
}

int impl_Type_extent(MPI_Datatype datatype, MPI_Aint *extent)
{
    return impl_Type_get_extent(datatype, &(MPI_Count){0}, extent);
}

int impl_Type_lb(MPI_Datatype datatype, MPI_Aint *lower_bound)
{
    return impl_Type_get_extent(datatype, lower_bound, &(MPI_Count){0});
}

int impl_Type_ub(MPI_Datatype datatype, MPI_Aint *upper_bound)
{
    MPI_Count extent;
    TRY(impl_Type_get_extent(datatype, upper_bound, &extent));
    *upper_bound += extent;
    return MPI_SUCCESS;
}

int impl_Get_address(const void *location, MPI_Aint *address)
{
    REQUIRE_POINTER(address);
    *address = (MPI_Aint)location;
    return MPI_SUCCESS;
}

MPI_Aint impl_Aint_add(MPI_Aint base, MPI_Aint displacement)
{
    return (MPI_Aint)((uintptr_t)base + displacement);
}

MPI_Aint impl_Aint_diff(MPI_Aint first, MPI_Aint second)
{
    return (MPI_Aint)((uintptr_t)first - second);
}

/* The measures of a stretch of packed data. */
typedef enum { IN_BYTES, IN_ELEMENTS } measure_t;

static int64_t measure_of(const datatype_t *type, measure_t measure)
{
    return measure == IN_BYTES ? type->size : type->element_count;
}

/* Gives the start of a sequence of the type in the other measure, or MPI_UNDEFINED if it ends inside an element. */
static int64_t convert(const datatype_t *type, int64_t amount, measure_t from)
{
    if (type->size == 0)
        return amount == 0 ? 0 : MPI_UNDEFINED;
    measure_t to = from == IN_BYTES ? IN_ELEMENTS : IN_BYTES;
    int64_t result = amount / measure_of(type, from) * measure_of(type, to);
    amount %= measure_of(type, from);
    for (int64_t i = 0; amount > 0; i++) {
        if (!type->recipe)
            return MPI_UNDEFINED;
        const ingredient_t *part = &type->recipe->ingredients[i];
        int64_t whole = part->repeat * measure_of(part->type, from), taken = amount < whole ? amount : whole;
        int64_t converted = convert(part->type, taken, from);
        if (converted == MPI_UNDEFINED)
            return MPI_UNDEFINED;
        result += converted;
        amount -= taken;
    }
    return result;
}

static int get_for_status(const MPI_Status *status, MPI_Datatype datatype, datatype_t **type_p)
{
    if (!status || status == MPI_STATUS_IGNORE)
        return fail(MPI_ERR_ARG, "the status is null or MPI_STATUS_IGNORE");
    return datatype_get(datatype, type_p);
}

int impl_Get_count_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    REQUIRE_POINTER(count);
    int64_t bytes = status_bytes(status);
    if (bytes == 0)
        *count = 0;
    else
        *count = type->size > 0 && bytes % type->size == 0 ? bytes / type->size : MPI_UNDEFINED;
    return MPI_SUCCESS;
}

int impl_Get_count(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    MPI_Count large;
    TRY(impl_Get_count_c(status, datatype, &large));
    REQUIRE_POINTER(count);
    *count = int_or_undefined(large);
    return MPI_SUCCESS;
}

int impl_Get_elements_c(const MPI_Status *status, MPI_Datatype datatype, MPI_Count *count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    REQUIRE_POINTER(count);
    *count = convert(type, status_bytes(status), IN_BYTES);
    return MPI_SUCCESS;
}

int impl_Get_elements(const MPI_Status *status, MPI_Datatype datatype, int *count)
{
    MPI_Count large;
    TRY(impl_Get_elements_c(status, datatype, &large));
    REQUIRE_POINTER(count);
    *count = int_or_undefined(large);
    return MPI_SUCCESS;
}

int impl_Status_set_elements_x(MPI_Status *status, MPI_Datatype datatype, MPI_Count count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    if (count < 0)
        return fail(MPI_ERR_COUNT, "the count %ld is negative", count);
    status_set(status, type->size ? convert(type, count, IN_ELEMENTS) : 0, status_cancelled(status));
    return MPI_SUCCESS;
}

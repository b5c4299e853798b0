/* The life of a datatype, and the questions that a program may ask of one. */
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/core/status.h"
#include "rank/mpi/datatype/contents.h"

#include <limits.h>
#include <stdlib.h>

int datatype_get(type_handle_t handle, datatype_t **type_p)
{
    datatype_t *type =
        handle_origin(handle) == HANDLE_CREATED ? handle_find(HANDLE_TYPE, handle) : datatype_named(handle);
    if (!type)
        return fail(SIM_ERR_TYPE, "the datatype is %s",
                    handle == HANDLE_NULL ? "MPI_DATATYPE_NULL" : "invalid or freed");
    *type_p = type;
    return SIM_SUCCESS;
}

int datatype_get_object(handle_kind_t kind, type_handle_t handle, object_t **object_p)
{
    (void)kind;
    datatype_t *type;
    TRY(datatype_get(handle, &type));
    *object_p = &type->object;
    return SIM_SUCCESS;
}

type_handle_t datatype_register(datatype_t *type)
{
    type->references = type->program_references = 1;
    type->object.handle = handle_new(HANDLE_TYPE, type);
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
    contents_free(type->contents);
    free(type->steps);
    free(type);
}

int impl_Type_commit(type_handle_t *datatype)
{
    datatype_t *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_get(*datatype, &type));
    type->committed = true;
    return SIM_SUCCESS;
}

int impl_Type_free(type_handle_t *datatype)
{
    datatype_t *type;
    REQUIRE_POINTER(datatype);
    TRY(datatype_get(*datatype, &type));
    if (type->predefined)
        return fail(SIM_ERR_TYPE, "a predefined datatype cannot be freed");
    if (type->program_references == 0)
        return fail(SIM_ERR_TYPE, "the datatype is already freed");
    if (type->program_references == 1)
        TRY(attributes_delete_all(&type->object));
    type->program_references--;
    datatype_release(type);
    *datatype = HANDLE_NULL;
    return SIM_SUCCESS;
}

ATTRIBUTE_CALLS(Type, HANDLE_TYPE, datatype_get_object)

int impl_Type_set_name(type_handle_t datatype, const char *name)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    return object_set_name(&type->object, name);
}

int impl_Type_get_name(type_handle_t datatype, char *name, int *length)
{
    datatype_t *type;
    if (datatype == HANDLE_NULL)
        return object_get_null_name("MPI_DATATYPE_NULL", name, length);
    TRY(datatype_get(datatype, &type));
    return object_get_name(&type->object, name, length);
}

static int int_or_undefined(int64_t value)
{
    return value > INT_MAX ? SIM_UNDEFINED : (int)value;
}

int impl_Type_size_c(type_handle_t datatype, int64_t *size)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(size);
    *size = type->size;
    return SIM_SUCCESS;
}

int impl_Type_size(type_handle_t datatype, int *size)
{
    int64_t large;
    TRY(impl_Type_size_c(datatype, &large));
    REQUIRE_POINTER(size);
    *size = int_or_undefined(large);
    return SIM_SUCCESS;
}

int impl_Type_get_extent(type_handle_t datatype, int64_t *lower_bound, int64_t *extent)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(lower_bound);
    REQUIRE_POINTER(extent);
    *lower_bound = type->lower_bound;
    *extent = type->extent;
    return SIM_SUCCESS;
}

int impl_Type_get_true_extent(type_handle_t datatype, int64_t *lower_bound, int64_t *extent)
{
    datatype_t *type;
    TRY(datatype_get(datatype, &type));
    REQUIRE_POINTER(lower_bound);
    REQUIRE_POINTER(extent);
    *lower_bound = type->true_low;
    *extent = type->true_high - type->true_low;
    return SIM_SUCCESS;
}

int impl_Type_extent(type_handle_t datatype, int64_t *extent)
{
    return impl_Type_get_extent(datatype, &(int64_t){0}, extent);
}

int impl_Type_lb(type_handle_t datatype, int64_t *lower_bound)
{
    return impl_Type_get_extent(datatype, lower_bound, &(int64_t){0});
}

int impl_Type_ub(type_handle_t datatype, int64_t *upper_bound)
{
    int64_t extent;
    TRY(impl_Type_get_extent(datatype, upper_bound, &extent));
    *upper_bound += extent;
    return SIM_SUCCESS;
}

int impl_Get_address(const void *location, int64_t *address)
{
    REQUIRE_POINTER(address);
    *address = (int64_t)location;
    return SIM_SUCCESS;
}

int64_t impl_Aint_add(int64_t base, int64_t displacement)
{
    return (int64_t)((uintptr_t)base + displacement);
}

int64_t impl_Aint_diff(int64_t first, int64_t second)
{
    return (int64_t)((uintptr_t)first - second);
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
        return amount == 0 ? 0 : SIM_UNDEFINED;
    measure_t to = from == IN_BYTES ? IN_ELEMENTS : IN_BYTES;
    int64_t result = amount / measure_of(type, from) * measure_of(type, to);
    amount %= measure_of(type, from);
    for (int64_t i = 0; amount > 0; i++) {
        if (!type->contents)
            return SIM_UNDEFINED;
        const constituent_t *part = &type->contents->constituents[i];
        int64_t whole = part->repeat * measure_of(part->type, from), taken = amount < whole ? amount : whole;
        int64_t converted = convert(part->type, taken, from);
        if (converted == SIM_UNDEFINED)
            return SIM_UNDEFINED;
        result += converted;
        amount -= taken;
    }
    return result;
}

static int get_for_status(const status_t *status, type_handle_t datatype, datatype_t **type_p)
{
    if (!status || status == SIM_STATUS_IGNORE)
        return fail(SIM_ERR_ARG, "the status is null or MPI_STATUS_IGNORE");
    return datatype_get(datatype, type_p);
}

int impl_Get_count_c(const status_t *status, type_handle_t datatype, int64_t *count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    REQUIRE_POINTER(count);
    int64_t bytes = status->bytes;
    if (bytes == 0)
        *count = 0;
    else
        *count = type->size > 0 && bytes % type->size == 0 ? bytes / type->size : SIM_UNDEFINED;
    return SIM_SUCCESS;
}

int impl_Get_count(const status_t *status, type_handle_t datatype, int *count)
{
    int64_t large;
    TRY(impl_Get_count_c(status, datatype, &large));
    REQUIRE_POINTER(count);
    *count = int_or_undefined(large);
    return SIM_SUCCESS;
}

int impl_Get_elements_c(const status_t *status, type_handle_t datatype, int64_t *count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    REQUIRE_POINTER(count);
    *count = convert(type, status->bytes, IN_BYTES);
    return SIM_SUCCESS;
}

int impl_Get_elements(const status_t *status, type_handle_t datatype, int *count)
{
    int64_t large;
    TRY(impl_Get_elements_c(status, datatype, &large));
    REQUIRE_POINTER(count);
    *count = int_or_undefined(large);
    return SIM_SUCCESS;
}

int impl_Status_set_elements_x(status_t *status, type_handle_t datatype, int64_t count)
{
    datatype_t *type;
    TRY(get_for_status(status, datatype, &type));
    if (count < 0)
        return fail(SIM_ERR_COUNT, "the count %ld is negative", count);
    status_set_count(status, type->size ? convert(type, count, IN_ELEMENTS) : 0, status->cancelled);
    return SIM_SUCCESS;
}

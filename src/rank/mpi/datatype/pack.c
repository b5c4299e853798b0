/* MPI_Pack and its kin, in the machine's own format and in external32. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/contents.h"
#include "rank/mpi/datatype/external32.h"
#include "rank/mpi/datatype/items.h"

#include <limits.h>
#include <string.h>

/* Finds the next `bytes` of a buffer of packed data, and moves the position past them. */
static int advance(const void *buffer, int64_t size, int64_t *position, int64_t bytes, unsigned char **start_p)
{
    REQUIRE_POINTER(position);
    if (size < 0)
        return fail(SIM_ERR_COUNT, "the size %ld is negative", size);
    if (*position < 0)
        return fail(SIM_ERR_ARG, "the position %ld is negative", *position);
    if (bytes > 0 && !buffer)
        return fail(SIM_ERR_ARG, "the buffer of packed data is a null pointer");
    if (bytes > 0 && bytes > size - *position)
        return fail(SIM_ERR_TRUNCATE, "%ld bytes from position %ld pass the end of a buffer of %ld", bytes, *position,
                    size);
    *start_p = (unsigned char *)((uintptr_t)buffer + *position);
    *position += bytes;
    return SIM_SUCCESS;
}

static int check_comm(comm_handle_t comm)
{
    object_t *object;
    return object_get(HANDLE_COMM, comm, &object);
}

int impl_Pack_c(const void *in, int64_t count, type_handle_t datatype, void *out, int64_t size, int64_t *position,
                comm_handle_t comm)
{
    items_t items;
    unsigned char *start;
    TRY(check_comm(comm));
    TRY(items_check(in, count, datatype, &items));
    TRY(advance(out, size, position, items.bytes, &start));
    items_pack(&items, start);
    return SIM_SUCCESS;
}

int impl_Unpack_c(const void *in, int64_t size, int64_t *position, void *out, int64_t count, type_handle_t datatype,
                  comm_handle_t comm)
{
    items_t items;
    unsigned char *start;
    TRY(check_comm(comm));
    TRY(items_check(out, count, datatype, &items));
    TRY(advance(in, size, position, items.bytes, &start));
    items_unpack(&items, start, items.bytes);
    return SIM_SUCCESS;
}

int impl_Pack_size_c(int64_t count, type_handle_t datatype, comm_handle_t comm, int64_t *size)
{
    items_t items;
    TRY(check_comm(comm));
    TRY(items_describe(count, datatype, &items));
    REQUIRE_POINTER(size);
    *size = items.bytes;
    return SIM_SUCCESS;
}

int impl_Pack(const void *in, int count, type_handle_t datatype, void *out, int size, int *position, comm_handle_t comm)
{
    REQUIRE_POINTER(position);
    int64_t large = *position;
    TRY(impl_Pack_c(in, count, datatype, out, size, &large, comm));
    *position = large;
    return SIM_SUCCESS;
}

int impl_Unpack(const void *in, int size, int *position, void *out, int count, type_handle_t datatype,
                comm_handle_t comm)
{
    REQUIRE_POINTER(position);
    int64_t large = *position;
    TRY(impl_Unpack_c(in, size, &large, out, count, datatype, comm));
    *position = large;
    return SIM_SUCCESS;
}

int impl_Pack_size(int count, type_handle_t datatype, comm_handle_t comm, int *size)
{
    int64_t large;
    TRY(impl_Pack_size_c(count, datatype, comm, &large));
    REQUIRE_POINTER(size);
    *size = large > INT_MAX ? SIM_UNDEFINED : (int)large;
    return SIM_SUCCESS;
}

/* The same packed data in both formats. In external32 a number is big-endian, an integer may be narrower, and a long
 * double has IEEE's 128 bits. */
typedef struct {
    unsigned char *native, *external;
    bool exporting;
} conversion_t;

static void export_number(const unsigned char *native, unsigned char *external, int external_size, bool is_extended)
{
    float128_t quad;
    if (is_extended) {
        long double extended;
        memcpy(&extended, native, sizeof extended);
        quad = extended;
        native = (const unsigned char *)&quad;
    }
    for (int i = 0; i < external_size; i++)
        external[i] = native[external_size - 1 - i];
}

static void import_number(unsigned char *native, int size, const unsigned char *external, int external_size,
                          bool is_extended, bool is_signed)
{
    for (int i = 0; i < external_size; i++)
        native[i] = external[external_size - 1 - i];
    memset(native + external_size, is_signed && external[0] & 0x80 ? 0xff : 0, size - external_size);
    if (is_extended) {
        float128_t quad;
        memcpy(&quad, native, sizeof quad);
        long double extended = quad;
        memcpy(native, &extended, sizeof extended);
    }
}

static void convert(conversion_t *at, const datatype_t *type, int64_t count)
{
    if (type->size == 0)
        return;
    if (type->contents) {
        const contents_t *contents = type->contents;
        for (; count > 0; count--)
            for (int64_t i = 0; i < contents->constituent_count; i++)
                convert(at, contents->constituents[i].type, contents->constituents[i].repeat);
        return;
    }
    int numbers = type->family == FAMILY_COMPLEX ? 2 : 1;
    int size = type->size / numbers, external_size = type->external_size / numbers;
    bool is_extended = type->element == ELEMENT_LONG_DOUBLE || type->element == ELEMENT_LONG_DOUBLE_COMPLEX;
    for (count *= numbers; count > 0; count--, at->native += size, at->external += external_size)
        if (at->exporting)
            export_number(at->native, at->external, external_size, is_extended);
        else
            import_number(at->native, size, at->external, external_size, is_extended, type->element == ELEMENT_INT64);
}

void external32_convert(const datatype_t *type, int64_t count, void *native, void *external, bool exporting)
{
    convert(&(conversion_t){native, external, exporting}, type, count);
}

int impl_Pack_external_size(const char *format, int64_t count, type_handle_t datatype, int64_t *size)
{
    items_t items;
    REQUIRE_POINTER(format);
    if (strcmp(format, "external32") != 0)
        return fail(SIM_ERR_UNSUPPORTED_DATAREP, "the data representation is \"%s\", not \"external32\"", format);
    TRY(items_describe(count, datatype, &items));
    REQUIRE_POINTER(size);
    *size = count * items.type->external_size;
    return SIM_SUCCESS;
}

static int transfer(const char *format, const void *buffer, int64_t count, type_handle_t datatype, const void *external,
                    int64_t size, int64_t *position, bool exporting)
{
    items_t items;
    int64_t bytes;
    conversion_t at = {.exporting = exporting};
    TRY(impl_Pack_external_size(format, count, datatype, &bytes));
    TRY(items_check(buffer, count, datatype, &items));
    TRY(advance(external, size, position, bytes, &at.external));
    packed_t packed = exporting ? packed_from(&items) : packed_for(&items);
    at.native = packed.data;
    convert(&at, items.type, count);
    packed_deliver(&packed, exporting ? 0 : items.bytes);
    return SIM_SUCCESS;
}

int impl_Pack_external(const char *format, const void *in, int64_t count, type_handle_t datatype, void *out,
                       int64_t size, int64_t *position)
{
    return transfer(format, in, count, datatype, out, size, position, true);
}

int impl_Unpack_external(const char format[], const void *in, int64_t size, int64_t *position, void *out, int64_t count,
                         type_handle_t datatype)
{
    return transfer(format, out, count, datatype, in, size, position, false);
}

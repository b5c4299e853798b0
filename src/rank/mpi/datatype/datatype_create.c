/* The constructors of datatypes, but for those of arrays. */
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/builder.h"

static int check_count(int64_t count)
{
    return count < 0 ? fail(SIM_ERR_COUNT, "the count %ld is negative", count) : SIM_SUCCESS;
}

static int check_length(int64_t length)
{
    return length < 0 ? fail(SIM_ERR_ARG, "the block length %ld is negative", length) : SIM_SUCCESS;
}

static int64_t in_bytes(builder_t *builder, int64_t extents)
{
    return typemap_product(&builder->typemap, extents, builder->contents->constituents[0].type->extent);
}

int impl_Type_dup(type_handle_t old_type, type_handle_t *new_type)
{
    builder_t builder;
    TRY(builder_begin(SIM_COMBINER_DUP, false, 1, &old_type, new_type, &builder));
    datatype_t *original = builder.contents->constituents[0].type, *copy;
    builder_place(&builder, 0, 0, 1, 1, 0);
    TRY(builder_finish(&builder, new_type));
    TRY(datatype_get(*new_type, &copy));
    copy->committed = original->committed;
    int code = attributes_copy(&original->object, &copy->object);
    if (code != SIM_SUCCESS)
        impl_Type_free(new_type);
    return code;
}

static int contiguous(bool large, int64_t count, type_handle_t old_type, type_handle_t *new_type)
{
    builder_t builder;
    TRY(check_count(count));
    TRY(builder_begin(SIM_COMBINER_CONTIGUOUS, large, 1, &old_type, new_type, &builder));
    contents_record_one(builder.contents, builder.counts, count);
    builder_place(&builder, 0, 0, count, 1, 0);
    return builder_finish(&builder, new_type);
}

static int resized(bool large, type_handle_t old_type, int64_t lower_bound, int64_t extent, type_handle_t *new_type)
{
    builder_t builder;
    TRY(builder_begin(SIM_COMBINER_RESIZED, large, 1, &old_type, new_type, &builder));
    contents_record_one(builder.contents, builder.addresses, lower_bound);
    contents_record_one(builder.contents, builder.addresses, extent);
    builder_place(&builder, 0, 0, 1, 1, 0);
    builder_fix_bounds(&builder, lower_bound, extent);
    return builder_finish(&builder, new_type);
}

static int strided(int combiner, bool large, int64_t count, int64_t length, int64_t stride, type_handle_t old_type,
                   type_handle_t *new_type)
{
    builder_t builder;
    TRY(check_count(count));
    TRY(check_length(length));
    TRY(builder_begin(combiner, large, 1, &old_type, new_type, &builder));
    bool in_extents = combiner == SIM_COMBINER_VECTOR;
    contents_record_one(builder.contents, builder.counts, count);
    contents_record_one(builder.contents, builder.counts, length);
    contents_record_one(builder.contents, in_extents ? builder.counts : builder.addresses, stride);
    builder_place(&builder, 0, 0, length, count, in_extents ? in_bytes(&builder, stride) : stride);
    return builder_finish(&builder, new_type);
}

/* Blocks at displacements of their own. The combiner says whether they share one length, and one type. */
static int listed(int combiner, bool large, int64_t count, numbers_t lengths, numbers_t displacements,
                  const type_handle_t *types, type_handle_t *new_type)
{
    bool one_length = combiner == SIM_COMBINER_INDEXED_BLOCK || combiner == SIM_COMBINER_HINDEXED_BLOCK;
    bool one_type = combiner != SIM_COMBINER_STRUCT;
    bool in_extents = combiner == SIM_COMBINER_INDEXED || combiner == SIM_COMBINER_INDEXED_BLOCK;
    int64_t length_count = one_length ? 1 : count;
    TRY(check_count(count));
    if (count > 0 && (!lengths.start || !displacements.start || !types))
        return fail(SIM_ERR_ARG, "an array is a null pointer");
    for (int64_t i = 0; i < length_count; i++)
        TRY(check_length(number_at(lengths, i)));

    builder_t builder;
    TRY(builder_begin(combiner, large, one_type ? 1 : count, types, new_type, &builder));
    contents_record_one(builder.contents, builder.counts, count);
    contents_record(builder.contents, builder.counts, lengths, length_count);
    contents_record(builder.contents, in_extents ? builder.counts : builder.addresses, displacements, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t displacement = number_at(displacements, i);
        builder_place(&builder, one_type ? 0 : i, in_extents ? in_bytes(&builder, displacement) : displacement,
                      number_at(lengths, one_length ? 0 : i), 1, 0);
    }
    return builder_finish(&builder, new_type);
}

/* Each constructor has a form for int and MPI_Aint, and one for large counts. */
#define CONSTRUCTORS(suffix, large, count_t, address_t) \
    int impl_Type_contiguous##suffix(count_t count, type_handle_t old_type, type_handle_t *new_type) \
    { \
        return contiguous(large, count, old_type, new_type); \
    } \
    int impl_Type_create_resized##suffix(type_handle_t old_type, address_t lower_bound, address_t extent, \
                                         type_handle_t *new_type) \
    { \
        return resized(large, old_type, lower_bound, extent, new_type); \
    } \
    int impl_Type_vector##suffix(count_t count, count_t length, count_t stride, type_handle_t old_type, \
                                 type_handle_t *new_type) \
    { \
        return strided(SIM_COMBINER_VECTOR, large, count, length, stride, old_type, new_type); \
    } \
    int impl_Type_create_hvector##suffix(count_t count, count_t length, address_t stride, type_handle_t old_type, \
                                         type_handle_t *new_type) \
    { \
        return strided(SIM_COMBINER_HVECTOR, large, count, length, stride, old_type, new_type); \
    } \
    int impl_Type_indexed##suffix(count_t count, const count_t lengths[], const count_t displacements[], \
                                  type_handle_t old_type, type_handle_t *new_type) \
    { \
        return listed(SIM_COMBINER_INDEXED, large, count, NUMBERS(lengths), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_hindexed##suffix(count_t count, const count_t lengths[], const address_t displacements[], \
                                          type_handle_t old_type, type_handle_t *new_type) \
    { \
        return listed(SIM_COMBINER_HINDEXED, large, count, NUMBERS(lengths), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_indexed_block##suffix(count_t count, count_t length, const count_t displacements[], \
                                               type_handle_t old_type, type_handle_t *new_type) \
    { \
        return listed(SIM_COMBINER_INDEXED_BLOCK, large, count, NUMBERS(&length), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_hindexed_block##suffix(count_t count, count_t length, const address_t displacements[], \
                                                type_handle_t old_type, type_handle_t *new_type) \
    { \
        return listed(SIM_COMBINER_HINDEXED_BLOCK, large, count, NUMBERS(&length), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_struct##suffix(count_t count, const count_t lengths[], const address_t displacements[], \
                                        const type_handle_t types[], type_handle_t *new_type) \
    { \
        return listed(SIM_COMBINER_STRUCT, large, count, NUMBERS(lengths), NUMBERS(displacements), types, new_type); \
    }

CONSTRUCTORS(, false, int, int64_t)
CONSTRUCTORS(_c, true, int64_t, int64_t)

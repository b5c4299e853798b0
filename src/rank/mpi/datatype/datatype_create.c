/* The constructors of datatypes, but for those of arrays. */
#include "rank/mpi/core/attribute.h"
#include "rank/mpi/core/binding.h"
#include "rank/mpi/datatype/draft.h"

static int check_count(MPI_Count count)
{
    return count < 0 ? fail(MPI_ERR_COUNT, "the count %ld is negative", count) : MPI_SUCCESS;
}

static int check_length(MPI_Count length)
{
    return length < 0 ? fail(MPI_ERR_ARG, "the block length %ld is negative", length) : MPI_SUCCESS;
}

static int64_t in_bytes(draft_t *draft, int64_t extents)
{
    return sketch_product(&draft->sketch, extents, draft->recipe->ingredients[0].type->extent);
}

int impl_Type_dup(MPI_Datatype old_type, MPI_Datatype *new_type)
{
    draft_t draft;
    TRY(draft_begin(MPI_COMBINER_DUP, false, 1, &old_type, new_type, &draft));
    datatype_t *original = draft.recipe->ingredients[0].type, *copy;
    draft_place(&draft, 0, 0, 1, 1, 0);
    TRY(draft_finish(&draft, new_type));
    TRY(datatype_get(*new_type, &copy));
    copy->committed = original->committed;
    int code = attributes_copy(&original->object, &copy->object);
    if (code != MPI_SUCCESS)
        impl_Type_free(new_type);
    return code;
}

static int contiguous(bool large, MPI_Count count, MPI_Datatype old_type, MPI_Datatype *new_type)
{
    draft_t draft;
    TRY(check_count(count));
    TRY(draft_begin(MPI_COMBINER_CONTIGUOUS, large, 1, &old_type, new_type, &draft));
    recipe_record_one(draft.recipe, draft.counts, count);
    draft_place(&draft, 0, 0, count, 1, 0);
    return draft_finish(&draft, new_type);
}

static int resized(bool large, MPI_Datatype old_type, MPI_Count lower_bound, MPI_Count extent, MPI_Datatype *new_type)
{
    draft_t draft;
    TRY(draft_begin(MPI_COMBINER_RESIZED, large, 1, &old_type, new_type, &draft));
    recipe_record_one(draft.recipe, draft.addresses, lower_bound);
    recipe_record_one(draft.recipe, draft.addresses, extent);
    draft_place(&draft, 0, 0, 1, 1, 0);
    draft_fix_bounds(&draft, lower_bound, extent);
    return draft_finish(&draft, new_type);
}

static int strided(int combiner, bool large, MPI_Count count, MPI_Count length, MPI_Count stride, MPI_Datatype old_type,
                   MPI_Datatype *new_type)
{
    draft_t draft;
    TRY(check_count(count));
    TRY(check_length(length));
    TRY(draft_begin(combiner, large, 1, &old_type, new_type, &draft));
    bool in_extents = combiner == MPI_COMBINER_VECTOR;
    recipe_record_one(draft.recipe, draft.counts, count);
    recipe_record_one(draft.recipe, draft.counts, length);
    recipe_record_one(draft.recipe, in_extents ? draft.counts : draft.addresses, stride);
    draft_place(&draft, 0, 0, length, count, in_extents ? in_bytes(&draft, stride) : stride);
    return draft_finish(&draft, new_type);
}

/* Blocks at displacements of their own. The combiner says whether they share one length, and one type. */
static int listed(int combiner, bool large, MPI_Count count, numbers_t lengths, numbers_t displacements,
                  const MPI_Datatype *types, MPI_Datatype *new_type)
{
    bool one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool one_type = combiner != MPI_COMBINER_STRUCT;
    bool in_extents = combiner == MPI_COMBINER_INDEXED || combiner == MPI_COMBINER_INDEXED_BLOCK;
    int64_t length_count = one_length ? 1 : count;
    TRY(check_count(count));
    if (count > 0 && (!lengths.start || !displacements.start || !types))
        return fail(MPI_ERR_ARG, "an array is a null pointer");
    for (int64_t i = 0; i < length_count; i++)
        TRY(check_length(number_at(lengths, i)));

    draft_t draft;
    TRY(draft_begin(combiner, large, one_type ? 1 : count, types, new_type, &draft));
    recipe_record_one(draft.recipe, draft.counts, count);
    recipe_record(draft.recipe, draft.counts, lengths, length_count);
    recipe_record(draft.recipe, in_extents ? draft.counts : draft.addresses, displacements, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t displacement = number_at(displacements, i);
        draft_place(&draft, one_type ? 0 : i, in_extents ? in_bytes(&draft, displacement) : displacement,
                    number_at(lengths, one_length ? 0 : i), 1, 0);
    }
    return draft_finish(&draft, new_type);
}

/* Each constructor has a form for int and MPI_Aint, and one for large counts. */
#define CONSTRUCTORS(suffix, large, count_t, address_t) \
    int impl_Type_contiguous##suffix(count_t count, MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        return contiguous(large, count, old_type, new_type); \
    } \
    int impl_Type_create_resized##suffix(MPI_Datatype old_type, address_t lower_bound, address_t extent, \
                                         MPI_Datatype *new_type) \
    { \
        return resized(large, old_type, lower_bound, extent, new_type); \
    } \
    int impl_Type_vector##suffix(count_t count, count_t length, count_t stride, MPI_Datatype old_type, \
                                 MPI_Datatype *new_type) \
    { \
        return strided(MPI_COMBINER_VECTOR, large, count, length, stride, old_type, new_type); \
    } \
    int impl_Type_create_hvector##suffix(count_t count, count_t length, address_t stride, MPI_Datatype old_type, \
                                         MPI_Datatype *new_type) \
    { \
        return strided(MPI_COMBINER_HVECTOR, large, count, length, stride, old_type, new_type); \
    } \
    int impl_Type_indexed##suffix(count_t count, const count_t lengths[], const count_t displacements[], \
                                  MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        return listed(MPI_COMBINER_INDEXED, large, count, NUMBERS(lengths), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_hindexed##suffix(count_t count, const count_t lengths[], const address_t displacements[], \
                                          MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        return listed(MPI_COMBINER_HINDEXED, large, count, NUMBERS(lengths), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_indexed_block##suffix(count_t count, count_t length, const count_t displacements[], \
                                               MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        return listed(MPI_COMBINER_INDEXED_BLOCK, large, count, NUMBERS(&length), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_hindexed_block##suffix(count_t count, count_t length, const address_t displacements[], \
                                                MPI_Datatype old_type, MPI_Datatype *new_type) \
    { \
        return listed(MPI_COMBINER_HINDEXED_BLOCK, large, count, NUMBERS(&length), NUMBERS(displacements), &old_type, \
                      new_type); \
    } \
    int impl_Type_create_struct##suffix(count_t count, const count_t lengths[], const address_t displacements[], \
                                        const MPI_Datatype types[], MPI_Datatype *new_type) \
    { \
        return listed(MPI_COMBINER_STRUCT, large, count, NUMBERS(lengths), NUMBERS(displacements), types, new_type); \
    }

CONSTRUCTORS(, false, int, MPI_Aint)
CONSTRUCTORS(_c, true, MPI_Count, MPI_Count)

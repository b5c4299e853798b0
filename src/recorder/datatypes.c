/* A datatype's size, element and number of contiguous blocks. Each is worked out once, and kept as its attribute. */
#include "command/blocks.h"
#include "recorder/recorder.h"

#include <limits.h>
#include <stdlib.h>

/* Blocks that touch in packing order count as one. */
typedef struct {
    int64_t blocks;
    MPI_Count start, end; /* of the first block and of the last */
} shape_t;

typedef struct {
    MPI_Count size, extent;
    shape_t shape;
    element_t element;
} description_t;

static element_t sized(element_t first, element_t last, MPI_Count size)
{
#define ELEMENT_BYTES(constant, name, bytes) bytes,
    static const int sizes[] = {ELEMENTS(ELEMENT_BYTES)};
    for (element_t element = first; element <= last; element++)
        if (sizes[element] == size)
            return element;
    return ELEMENT_BYTE;
}

static bool is_among(MPI_Datatype type, const MPI_Datatype *types, size_t count)
{
    while (count > 0 && types[count - 1] != type)
        count--;
    return count > 0;
}

#define IS_AMONG(type, ...) \
    is_among(type, (MPI_Datatype[]){__VA_ARGS__}, sizeof((MPI_Datatype[]){__VA_ARGS__}) / sizeof(MPI_Datatype))

static element_t element_of(MPI_Datatype type, MPI_Count size)
{
    if (IS_AMONG(type, MPI_BYTE, MPI_PACKED))
        return ELEMENT_BYTE;
    if (IS_AMONG(type, MPI_UNSIGNED_CHAR, MPI_UNSIGNED_SHORT, MPI_UNSIGNED, MPI_UNSIGNED_LONG, MPI_UNSIGNED_LONG_LONG,
                 MPI_UINT8_T, MPI_UINT16_T, MPI_UINT32_T, MPI_UINT64_T, MPI_C_BOOL, MPI_CXX_BOOL))
        return sized(ELEMENT_UINT8, ELEMENT_UINT64, size);
    if (IS_AMONG(type, MPI_FLOAT, MPI_DOUBLE, MPI_LONG_DOUBLE, MPI_REAL, MPI_DOUBLE_PRECISION, MPI_REAL4, MPI_REAL8))
        return sized(ELEMENT_FLOAT, ELEMENT_LONG_DOUBLE, size);
    if (IS_AMONG(type, MPI_C_FLOAT_COMPLEX, MPI_C_DOUBLE_COMPLEX, MPI_C_LONG_DOUBLE_COMPLEX, MPI_CXX_FLOAT_COMPLEX,
                 MPI_CXX_DOUBLE_COMPLEX, MPI_CXX_LONG_DOUBLE_COMPLEX, MPI_COMPLEX, MPI_DOUBLE_COMPLEX, MPI_COMPLEX8,
                 MPI_COMPLEX16))
        return sized(ELEMENT_FLOAT_COMPLEX, ELEMENT_LONG_DOUBLE_COMPLEX, size);
    if (IS_AMONG(type, MPI_SHORT_INT, MPI_2INT, MPI_LONG_INT, MPI_2INTEGER))
        return sized(ELEMENT_SHORT_INT, ELEMENT_LONG_INT, size);
    if (IS_AMONG(type, MPI_FLOAT_INT, MPI_DOUBLE_INT, MPI_LONG_DOUBLE_INT))
        return sized(ELEMENT_FLOAT_INT, ELEMENT_LONG_DOUBLE_INT, size);
    if (IS_AMONG(type, MPI_2REAL, MPI_2DOUBLE_PRECISION))
        return sized(ELEMENT_FLOAT_FLOAT, ELEMENT_DOUBLE_DOUBLE, size);
    return size > 8 ? sized(ELEMENT_QUAD, ELEMENT_QUAD_COMPLEX, size) : sized(ELEMENT_INT8, ELEMENT_INT64, size);
}

static shape_t repeat(shape_t shape, MPI_Count count, MPI_Count stride)
{
    if (count == 0 || shape.blocks == 0)
        return (shape_t){0};
    return (shape_t){blocks_of_items(count, shape.blocks, shape.end == shape.start + stride), shape.start,
                     shape.end + (count - 1) * stride};
}

static shape_t append(shape_t shape, shape_t next, MPI_Count offset)
{
    if (next.blocks == 0)
        return shape;
    return (shape_t){shape.blocks + next.blocks - (shape.blocks && shape.end == next.start + offset),
                     shape.blocks ? shape.start : next.start + offset, next.end + offset};
}

static const description_t *describe(MPI_Datatype type);

/* What MPI_Type_get_contents gives. */
typedef struct {
    int combiner;
    int *integers;
    MPI_Aint *addresses;
    MPI_Datatype *types;
} contents_t;

static shape_t shape_of_list(const contents_t *contents)
{
    int combiner = contents->combiner, count = contents->integers[0];
    bool has_one_length = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_HINDEXED_BLOCK;
    bool counts_items = combiner == MPI_COMBINER_INDEXED_BLOCK || combiner == MPI_COMBINER_INDEXED;
    const int *lengths = contents->integers + 1, *places = lengths + (has_one_length ? 1 : count);
    const description_t *old = NULL;
    shape_t shape = {0};
    for (int i = 0; i < count; i++) {
        old = old && combiner != MPI_COMBINER_STRUCT ? old : describe(contents->types[i]);
        shape = append(shape, repeat(old->shape, lengths[has_one_length ? 0 : i], old->extent),
                       counts_items ? places[i] * old->extent : contents->addresses[i]);
    }
    return shape;
}

static shape_t shape_of_subarray(const int *integers, const description_t *old)
{
    int dimensions = integers[0];
    const int *sizes = integers + 1, *parts = sizes + dimensions, *starts = parts + dimensions;
    shape_t shape = old->shape;
    MPI_Count stride = old->extent;
    for (int step = 0; step < dimensions; step++) {
        int i = starts[dimensions] == MPI_ORDER_C ? dimensions - 1 - step : step;
        shape = append((shape_t){0}, repeat(shape, parts[i], stride), starts[i] * stride);
        stride *= sizes[i];
    }
    return shape;
}

/* For any other type: unpacks marks into empty memory, and counts their runs. */
static shape_t shape_by_trial(MPI_Datatype type, MPI_Count size)
{
    MPI_Count low, span;
    PMPI_Type_get_true_extent_x(type, &low, &span);
    shape_t shape = {size > 0, low, low + span};
    if (span == size || size == 0 || span > INT_MAX)
        return shape;
    char *marks = memset(allocate(size, 1), 1, size), *memory = allocate(span, 1);
    MPI_Datatype committed;
    PMPI_Type_contiguous(1, type, &committed);
    PMPI_Type_commit(&committed);
    PMPI_Unpack(marks, (int)size, &(int){0}, (void *)((uintptr_t)memory - low), 1, committed, MPI_COMM_SELF);
    PMPI_Type_free(&committed);
    for (MPI_Count i = 1; i < span; i++)
        shape.blocks += memory[i] && !memory[i - 1];
    free(marks);
    free(memory);
    return shape;
}

static shape_t shape_of(MPI_Datatype type, MPI_Count size, const contents_t *contents, const description_t *old)
{
    const int *integers = contents->integers;
    switch (contents->combiner) {
    case MPI_COMBINER_DUP:
    case MPI_COMBINER_RESIZED:
        return old->shape;
    case MPI_COMBINER_CONTIGUOUS:
        return repeat(old->shape, integers[0], old->extent);
    case MPI_COMBINER_VECTOR:
    case MPI_COMBINER_HVECTOR:
        return repeat(repeat(old->shape, integers[1], old->extent), integers[0],
                      contents->combiner == MPI_COMBINER_VECTOR ? integers[2] * old->extent : contents->addresses[0]);
    case MPI_COMBINER_INDEXED:
    case MPI_COMBINER_HINDEXED:
    case MPI_COMBINER_INDEXED_BLOCK:
    case MPI_COMBINER_HINDEXED_BLOCK:
    case MPI_COMBINER_STRUCT:
        return shape_of_list(contents);
    case MPI_COMBINER_SUBARRAY:
        return shape_of_subarray(integers, old);
    default:
        return shape_by_trial(type, size);
    }
}

typedef struct {
    MPI_Count integers, addresses, large_counts, types;
    int combiner;
} envelope_t;

static envelope_t envelope_of(MPI_Datatype type)
{
    envelope_t envelope = {0};
#if MPI_VERSION >= 4
    PMPI_Type_get_envelope_c(type, &envelope.integers, &envelope.addresses, &envelope.large_counts, &envelope.types,
                             &envelope.combiner);
#else
    int integers, addresses, types;
    PMPI_Type_get_envelope(type, &integers, &addresses, &types, &envelope.combiner);
    envelope = (envelope_t){integers, addresses, 0, types, envelope.combiner};
#endif
    return envelope;
}

static void get_contents(MPI_Datatype type, const envelope_t *envelope, contents_t *contents)
{
#if MPI_VERSION >= 4
    MPI_Count *large_counts = allocate(envelope->large_counts, sizeof *large_counts);
    PMPI_Type_get_contents_c(type, envelope->integers, envelope->addresses, envelope->large_counts, envelope->types,
                             contents->integers, contents->addresses, large_counts, contents->types);
    free(large_counts);
#else
    PMPI_Type_get_contents(type, (int)envelope->integers, (int)envelope->addresses, (int)envelope->types,
                           contents->integers, contents->addresses, contents->types);
#endif
}

static void work_out(MPI_Datatype type, description_t *description)
{
    MPI_Count low;
    PMPI_Type_size_x(type, &description->size);
    PMPI_Type_get_extent_x(type, &low, &description->extent);
    envelope_t envelope = envelope_of(type);
    if (envelope.types == 0) {
        description->shape = shape_by_trial(type, description->size);
        description->element = element_of(type, description->size);
        return;
    }
    contents_t contents = {envelope.large_counts ? MPI_UNDEFINED : envelope.combiner,
                           allocate(envelope.integers, sizeof(int)), allocate(envelope.addresses, sizeof(MPI_Aint)),
                           allocate(envelope.types, sizeof(MPI_Datatype))};
    get_contents(type, &envelope, &contents);
    const description_t *old = describe(contents.types[0]);
    description->element = old->element;
    description->shape = shape_of(type, description->size, &contents, old);
    for (int i = 0; i < envelope.types; i++)
        if (envelope_of(contents.types[i]).types > 0)
            PMPI_Type_free(&contents.types[i]);
    free(contents.integers);
    free(contents.addresses);
    free(contents.types);
}

static int forget(MPI_Datatype type, int key, void *description, void *state)
{
    (void)type, (void)key, (void)state;
    free(description);
    return MPI_SUCCESS;
}

/* Predefined types last for ever, and some libraries take no attribute on them. */
static const description_t *describe(MPI_Datatype type)
{
    static handles_t predefined;
    static int key = MPI_KEYVAL_INVALID;
    description_t *description = handles_get(&predefined, HANDLE_KEY(type));
    if (description)
        return description;
    if (key == MPI_KEYVAL_INVALID)
        PMPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, forget, &key, NULL);
    int found = 0;
    bool is_predefined = envelope_of(type).combiner == MPI_COMBINER_NAMED;
    if (!is_predefined && PMPI_Type_get_attr(type, key, &description, &found) == MPI_SUCCESS && found)
        return description;
    work_out(type, description = allocate(1, sizeof *description));
    if (is_predefined)
        handles_set(&predefined, HANDLE_KEY(type), description);
    else
        PMPI_Type_set_attr(type, key, description);
    return description;
}

items_t items_of(MPI_Count count, MPI_Datatype type)
{
    if (type == MPI_DATATYPE_NULL)
        return (items_t){0};
    const description_t *description = describe(type);
    return (items_t){count * description->size, repeat(description->shape, count, description->extent).blocks,
                     description->element};
}

reduction_t reduction_of(MPI_Op op)
{
    /* In the order of reduction_t. */
    const MPI_Op ops[] = {MPI_MAX, MPI_MIN,  MPI_SUM,  MPI_PROD,   MPI_LAND,   MPI_BAND,    MPI_LOR,
                          MPI_BOR, MPI_LXOR, MPI_BXOR, MPI_MINLOC, MPI_MAXLOC, MPI_REPLACE, MPI_NO_OP};
    _Static_assert(sizeof ops / sizeof *ops == REDUCE_USER, "every predefined operation is here");
    reduction_t reduction = 0;
    while (reduction < REDUCE_USER && ops[reduction] != op)
        reduction++;
    return reduction;
}

/* Checks derived datatypes. Usage: datatypes TOPIC, on two ranks or more. */
#include "topics.h"

#include <sys/resource.h>

enum { MAX_CELLS = 4096, ARENA = 1 << 16, TRIALS = 300, MAX_DEPTH = 3 };

/* A datatype of ints beside its type map, written out in full. Offsets and bounds count ints. */
typedef struct {
    MPI_Datatype type;
    int cells[MAX_CELLS], count;
    int low, high;
} model_t;

/* Every rank draws the same numbers. */
static int draw(int from, int to)
{
    static unsigned long state = 1;
    state = state * 6364136223846793005UL + 1442695040888963407UL;
    return from + (int)((state >> 33) % (to - from + 1));
}

/* Appends a block of `length` items of `inner`. */
static void place(model_t *outer, const model_t *inner, int offset, int length)
{
    for (int i = 0; i < length; i++, offset += inner->high - inner->low) {
        if (outer->count == 0 || offset + inner->low < outer->low)
            outer->low = offset + inner->low;
        if (outer->count == 0 || offset + inner->high > outer->high)
            outer->high = offset + inner->high;
        for (int cell = 0; cell < inner->count; cell++)
            outer->cells[outer->count++] = offset + inner->cells[cell];
    }
}

static void wrap_subarray(model_t *outer, const model_t *inner)
{
    int extent = inner->high - inner->low, rows = draw(1, 2), columns = draw(1, 3), top = draw(0, 1), left = draw(0, 1);
    if (draw(0, 1))
        MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){rows, columns}, (int[]){top, left}, MPI_ORDER_C, inner->type,
                                 &outer->type);
    else
        MPI_Type_create_subarray(2, (int[]){4, 3}, (int[]){columns, rows}, (int[]){left, top}, MPI_ORDER_FORTRAN,
                                 inner->type, &outer->type);
    for (int row = top; row < top + rows; row++)
        place(outer, inner, (4 * row + left) * extent, columns);
    outer->low = 0;
    outer->high = 12 * extent;
}

/* Seven items, dealt to two processes two at a time. */
static void wrap_darray(model_t *outer, const model_t *inner)
{
    int extent = inner->high - inner->low, process = draw(0, 1);
    MPI_Type_create_darray(2, process, 1, (int[]){7}, (int[]){MPI_DISTRIBUTE_CYCLIC}, (int[]){2}, (int[]){2},
                           MPI_ORDER_C, inner->type, &outer->type);
    for (int item = 0; item < 7; item++)
        place(outer, inner, item * extent, item / 2 % 2 == process);
    outer->low = 0;
    outer->high = 7 * extent;
}

static void wrap_blocks(model_t *outer, const model_t *inner, int kind)
{
    enum { VECTOR, INDEXED, INDEXED_BLOCK, HVECTOR, HINDEXED, STRUCT };
    int count = draw(1, 3), length = draw(1, 3), stride = draw(-4, 4), lengths[3], offsets[3];
    MPI_Aint bytes[3];
    for (int i = 0; i < count; i++) {
        lengths[i] = kind == INDEXED || kind >= HINDEXED ? draw(i == 0, 3) : length;
        offsets[i] = kind == VECTOR || kind == HVECTOR ? i * stride : draw(-4, 4);
        bytes[i] = offsets[i] * (MPI_Aint)sizeof(int);
        place(outer, inner, offsets[i] * (kind < HVECTOR ? inner->high - inner->low : 1), lengths[i]);
    }
    MPI_Datatype old = inner->type, *made = &outer->type;
    if (kind == VECTOR)
        MPI_Type_vector(count, length, stride, old, made);
    else if (kind == INDEXED)
        MPI_Type_indexed(count, lengths, offsets, old, made);
    else if (kind == INDEXED_BLOCK)
        MPI_Type_create_indexed_block(count, length, offsets, old, made);
    else if (kind == HVECTOR)
        MPI_Type_create_hvector(count, length, stride * (MPI_Aint)sizeof(int), old, made);
    else if (kind == HINDEXED)
        MPI_Type_create_hindexed(count, lengths, bytes, old, made);
    else
        MPI_Type_create_struct(count, lengths, bytes, (MPI_Datatype[]){old, old, old}, made);
}

static void wrap(model_t *model)
{
    static model_t inner;
    inner = *model;
    model->count = 0;
    int kind = draw(0, 8);
    if (kind == 8) {
        place(model, &inner, 0, 1);
        model->low = draw(-2, 2);
        model->high = model->low + draw(1, 9);
        MPI_Type_create_resized(inner.type, model->low * (MPI_Aint)sizeof(int),
                                (model->high - model->low) * (MPI_Aint)sizeof(int), &model->type);
    } else if (kind >= 6) {
        (kind == 6 ? wrap_subarray : wrap_darray)(model, &inner);
    } else {
        wrap_blocks(model, &inner, kind);
    }
    if (inner.type != MPI_INT)
        MPI_Type_free(&inner.type);
}

/* Two items of a random type arrive as the ints that their type map names. */
static void random_types(void)
{
    static int arena[2 * ARENA], received[2 * MAX_CELLS];
    static model_t model;
    for (int i = 0; i < 2 * ARENA; i++)
        arena[i] = i - ARENA;
    for (int trial = 0; trial < TRIALS; trial++) {
        model = (model_t){.type = MPI_INT, .count = 1, .high = 1};
        for (int depth = draw(1, MAX_DEPTH); depth > 0; depth--)
            wrap(&model);
        MPI_Aint low, extent;
        MPI_Type_commit(&model.type);
        MPI_Type_get_extent(model.type, &low, &extent);
        EXPECT(low / 4 == model.low && extent / 4 == model.high - model.low);
        MPI_Sendrecv(arena + ARENA, 2, model.type, next, 0, received, 2 * model.count, MPI_INT, previous, 0, WORLD,
                     MPI_STATUS_IGNORE);
        for (int i = 0; i < 2 * model.count; i++)
            EXPECT(received[i] == model.cells[i % model.count] + i / model.count * (model.high - model.low));
        MPI_Type_free(&model.type);
    }
}

/* A short message fills the first fields of a type with absolute addresses, which is freed meanwhile. */
static void partial(void)
{
    int first = -1, last = -1, count, elements;
    double middle = -1;
    MPI_Aint addresses[3];
    MPI_Datatype scattered, kept;
    MPI_Request request;
    MPI_Status status;
    MPI_Get_address(&first, &addresses[0]);
    MPI_Get_address(&middle, &addresses[1]);
    MPI_Get_address(&last, &addresses[2]);
    MPI_Type_create_struct(3, (int[]){1, 1, 1}, addresses, (MPI_Datatype[]){MPI_INT, MPI_DOUBLE, MPI_INT}, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Type_dup(scattered, &kept);
    MPI_Irecv(MPI_BOTTOM, 1, scattered, previous, 0, WORLD, &request);
    MPI_Type_free(&scattered);

    char packed[64];
    int position = 0;
    MPI_Pack(&rank, 1, MPI_INT, packed, sizeof packed, &position, WORLD);
    MPI_Pack(&(double){0.5}, 1, MPI_DOUBLE, packed, sizeof packed, &position, WORLD);
    MPI_Send(packed, position, MPI_PACKED, next, 0, WORLD);
    MPI_Wait(&request, &status);
    MPI_Get_count(&status, kept, &count);
    MPI_Get_elements(&status, kept, &elements);
    EXPECT(first == previous && middle == 0.5 && last == -1 && count == MPI_UNDEFINED && elements == 2);
}

static void contents(void)
{
    MPI_Datatype vector, inner;
    int integers, addresses, types, combiner, numbers[3];
    MPI_Type_vector(2, 3, -5, MPI_DOUBLE, &vector);
    MPI_Type_get_envelope(vector, &integers, &addresses, &types, &combiner);
    EXPECT(combiner == MPI_COMBINER_VECTOR && integers == 3 && addresses == 0 && types == 1);
    MPI_Type_get_contents(vector, 3, 0, 1, numbers, NULL, &inner);
    EXPECT(numbers[0] == 2 && numbers[1] == 3 && numbers[2] == -5 && inner == MPI_DOUBLE);
    EXPECT_ERROR(MPI_ERR_TYPE, MPI_Send(numbers, 1, vector, next, 0, WORLD));
}

static void external(void)
{
    unsigned char bytes[12];
    MPI_Aint position = 0;
    double one = 0;
    MPI_Pack_external("external32", &(int){0x01020304}, 1, MPI_INT, bytes, sizeof bytes, &position);
    MPI_Pack_external("external32", &(double){1}, 1, MPI_DOUBLE, bytes, sizeof bytes, &position);
    EXPECT(position == 12 && memcmp(bytes, "\1\2\3\4\x3f\xf0\0\0\0\0\0\0", 12) == 0);
    position = 4;
    MPI_Unpack_external("external32", bytes, sizeof bytes, &position, &one, 1, MPI_DOUBLE);
    EXPECT(one == 1);
}

static long peak_kib(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss;
}

/* A list of the blocks of either type would take 8 MB or more. */
static void compact(void)
{
    MPI_Datatype million, trillion;
    MPI_Count bytes;
    long before = peak_kib();
    MPI_Type_vector(1000000, 1, 2, MPI_INT, &million);
    MPI_Type_vector(1000000, 1, 2, million, &trillion);
    MPI_Type_commit(&million);
    MPI_Type_commit(&trillion);
    MPI_Type_size_x(trillion, &bytes);
    EXPECT(bytes == 4000000000000 && peak_kib() - before < 4096);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"random", random_types},
                                     {"partial", partial},
                                     {"contents", contents},
                                     {"external", external},
                                     {"compact", compact}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}

/* MPI-IO: each topic checks what calls return, and what the real file then holds. */
#include "topics.h"

#include <arpa/inet.h>
#include <stdbool.h>
#include <unistd.h>

#define OK(call) EXPECT((call) == MPI_SUCCESS)
#define FAILS(class, call) EXPECT(class_of(call) == (class))
#define IGNORE MPI_STATUS_IGNORE
#if MPI_VERSION >= 4
#define LARGE(function) function##_c
#else
#define LARGE(function) function
#endif

enum { SCRATCH = MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE };

static MPI_File open_file(MPI_Comm comm, const char *name, int mode)
{
    MPI_File file;
    OK(MPI_File_open(comm, name, mode, MPI_INFO_NULL, &file));
    MPI_File_set_errhandler(file, MPI_ERRORS_ARE_FATAL);
    return file;
}

static int count_of(const MPI_Status *status, MPI_Datatype type)
{
    int count;
    MPI_Get_elements(status, type, &count);
    return count;
}

static MPI_Offset size_of(MPI_File file)
{
    MPI_Offset bytes;
    MPI_File_get_size(file, &bytes);
    return bytes;
}

static MPI_Offset position_of(MPI_File file, bool shared)
{
    MPI_Offset offset;
    (shared ? MPI_File_get_position_shared : MPI_File_get_position)(file, &offset);
    return offset;
}

/* Without MPI. */
static size_t slurp(const char *name, void *data, size_t most)
{
    FILE *stream = fopen(name, "rb");
    EXPECT(stream);
    size_t bytes = fread(data, 1, most, stream);
    fclose(stream);
    return bytes;
}

enum { FORMS = 12, ORDERED_FORM = 10 };

/* One int, by the form of that number. Those with a request wait for it. */
/* clang-format off */
#define ACCESS(verb, file, form, offset, value, status) \
    do { \
        MPI_Request request = MPI_REQUEST_NULL; \
        if ((form) >= 5 && (form) < ORDERED_FORM) \
            MPI_File_seek(file, offset, MPI_SEEK_SET); \
        switch (form) { \
        case 0: MPI_File_##verb##_at(file, offset, value, 1, MPI_INT, status); break; \
        case 1: MPI_File_##verb##_at_all(file, offset, value, 1, MPI_INT, status); break; \
        case 2: MPI_File_i##verb##_at(file, offset, value, 1, MPI_INT, &request); break; \
        case 3: MPI_File_i##verb##_at_all(file, offset, value, 1, MPI_INT, &request); break; \
        case 4: MPI_File_##verb##_at_all_begin(file, offset, value, 1, MPI_INT); \
                MPI_File_##verb##_at_all_end(file, value, status); break; \
        case 5: MPI_File_##verb(file, value, 1, MPI_INT, status); break; \
        case 6: MPI_File_##verb##_all(file, value, 1, MPI_INT, status); break; \
        case 7: MPI_File_i##verb(file, value, 1, MPI_INT, &request); break; \
        case 8: MPI_File_i##verb##_all(file, value, 1, MPI_INT, &request); break; \
        case 9: MPI_File_##verb##_all_begin(file, value, 1, MPI_INT); \
                MPI_File_##verb##_all_end(file, value, status); break; \
        case 10: MPI_File_##verb##_ordered(file, value, 1, MPI_INT, status); break; \
        default: MPI_File_##verb##_ordered_begin(file, value, 1, MPI_INT); \
                 MPI_File_##verb##_ordered_end(file, value, status); \
        } \
        if (request != MPI_REQUEST_NULL) \
            MPI_Wait(&request, status); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */ \
    } while (0)
/* clang-format on */

static void forms(void)
{
    MPI_File file = open_file(WORLD, "forms.data", SCRATCH);
    MPI_Status status;
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_seek_shared(file, (MPI_Offset)ORDERED_FORM * size, MPI_SEEK_SET);
    for (int form = 0; form < FORMS; form++) {
        int value = form * size + rank;
        ACCESS(write, file, form, value, &value, &status);
    }
    MPI_File_sync(file);
    MPI_Barrier(WORLD);
    int all[FORMS * 16];
    EXPECT(slurp("forms.data", all, sizeof all) == sizeof(int) * FORMS * size);
    for (int i = 0; i < FORMS * size; i++)
        EXPECT(all[i] == i);
    MPI_File_seek_shared(file, (MPI_Offset)(ORDERED_FORM - FORMS) * size, MPI_SEEK_END);
    for (int form = 0; form < FORMS; form++) {
        int value = -1, offset = form * size + (form < ORDERED_FORM ? next : rank);
        ACCESS(read, file, form, offset, &value, &status);
        EXPECT(value == offset && count_of(&status, MPI_INT) == 1);
    }
    MPI_File_close(&file);
    EXPECT(file == MPI_FILE_NULL);
}

static int below(unsigned *seed, int limit)
{
    return rand_r(seed) % limit;
}

/* Its displacements ascend, and all count in extents. */
static MPI_Datatype random_type(unsigned *seed, MPI_Datatype basic, int depth)
{
    MPI_Datatype part, made;
    if (depth == 0) {
        MPI_Type_dup(basic, &made);
        return made;
    }
    part = random_type(seed, basic, depth - 1);
    int count = 1 + below(seed, 3), length = 1 + below(seed, 2), gap = below(seed, 3);
    int lengths[] = {length, count, 1}, places[] = {gap, 4 + gap, 10};
    switch (below(seed, 7)) {
    case 0:
        MPI_Type_contiguous(count, part, &made);
        break;
    case 1:
        MPI_Type_vector(count, length, length + gap, part, &made);
        break;
    case 2:
        LARGE(MPI_Type_vector)(count, length, length + gap, part, &made);
        break;
    case 3:
        MPI_Type_indexed(count, lengths, places, part, &made);
        break;
    case 4:
        MPI_Type_create_indexed_block(count, length, places, part, &made);
        break;
    case 5:
        MPI_Type_create_subarray(2, (int[]){3, 4}, (int[]){count, length}, (int[]){3 - count, gap},
                                 below(seed, 2) ? MPI_ORDER_C : MPI_ORDER_FORTRAN, part, &made);
        break;
    default:
        MPI_Type_create_darray(4, count, 2, (int[]){3, 4}, (int[]){MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC},
                               (int[]){MPI_DISTRIBUTE_DFLT_DARG, length}, (int[]){2, 2}, MPI_ORDER_C, part, &made);
    }
    MPI_Type_free(&part);
    return made;
}

enum { TILES = 3, DISPLACEMENT = 8 };

/* The file must equal what MPI_Unpack makes of the same values in memory. In external32 a long is a big-endian int. */
static void try_view(unsigned seed, bool is_external)
{
    unsigned twin = seed;
    MPI_Datatype basic = is_external ? MPI_LONG : MPI_INT;
    int depth = 1 + (int)(seed % 3), bytes;
    MPI_Datatype filetype = random_type(&twin, basic, depth), model = random_type(&seed, MPI_INT, depth);
    MPI_Type_commit(&filetype);
    MPI_Type_commit(&model);
    MPI_Type_size(model, &bytes);
    MPI_Aint low, extent, span, in_file;
    MPI_Type_get_extent(model, &low, &extent);
    MPI_Type_get_true_extent(model, &low, &span);
    int total = TILES * bytes / 4, first = below(&seed, total), count = 1 + below(&seed, total - first);
    size_t room = DISPLACEMENT + low + span + TILES * extent;
    int *values = calloc(total, sizeof *values);
    long *wide = calloc(2 * (size_t)total + 2, sizeof *wide), *back = wide + total;
    char *expected = calloc(2, room), *found = expected + room;
    for (int i = first; i < first + count; i++) {
        wide[i] = -1 - i;
        values[i] = is_external ? (int)htonl(-1 - i) : -1 - i;
    }
    MPI_Unpack(values, total * 4, &(int){0}, expected + DISPLACEMENT, TILES, model, WORLD);
    const void *given = is_external ? (void *)&wide[first] : &values[first];

    MPI_File file = open_file(MPI_COMM_SELF, "view.data", SCRATCH);
    MPI_File_set_view(file, DISPLACEMENT, basic, filetype, is_external ? "external32" : "internal", MPI_INFO_NULL);
    MPI_File_get_type_extent(file, filetype, &in_file);
    MPI_File_write_at(file, first, given, count, basic, IGNORE);
    size_t length = slurp("view.data", found, room);
    EXPECT(in_file == extent && memcmp(expected, found, room) == 0);
    MPI_Offset address;
    MPI_File_get_byte_offset(file, first + count - 1, &address);
    MPI_File_seek(file, -count, MPI_SEEK_END);
    EXPECT(address + 4 == (MPI_Offset)length && position_of(file, false) == first);
    MPI_Status status;
    MPI_File_read(file, back, count + 2, basic, &status);
    EXPECT(count_of(&status, basic) == count && position_of(file, false) == first + count);
    EXPECT(memcmp(back, given, count * (is_external ? sizeof(long) : sizeof(int))) == 0);
    MPI_File_close(&file);
    MPI_Type_free(&filetype);
    MPI_Type_free(&model);
    free(values);
    free(wide);
    free(expected);
}

static void views(void)
{
    for (unsigned seed = 0; seed < 600; seed++)
        try_view(seed / 2, seed % 2);
}

/* In external32 this struct is 8 + 2 bytes with no padding, and a read that ends inside it leaves the rest alone. */
static void external(void)
{
    struct {
        double real;
        short whole;
    } pairs[2] = {{1, 0x0102}, {-2, 0x0304}};
    MPI_Datatype pair, etype, filetype;
    MPI_Type_create_struct(2, (int[]){1, 1}, (MPI_Aint[]){0, 8}, (MPI_Datatype[]){MPI_DOUBLE, MPI_SHORT}, &pair);
    MPI_Type_commit(&pair);
    MPI_File file = open_file(WORLD, "external.data", SCRATCH);
    MPI_File_set_view(file, 0, pair, pair, "external32", MPI_INFO_NULL);
    LARGE(MPI_File_write)(file, pairs, 2, pair, IGNORE);
    unsigned char found[32];
    EXPECT(slurp("external.data", found, sizeof found) == 20);
    EXPECT(memcmp(found, "\x3f\xf0\0\0\0\0\0\0\1\2\xc0\0\0\0\0\0\0\0\3\4", 20) == 0);
    MPI_File_set_size(file, 19);
    pairs[1].real = pairs[1].whole = 7;
    MPI_Status status;
    MPI_File_read_at(file, 0, pairs, 2, pair, &status);
    EXPECT(count_of(&status, pair) == 3 && pairs[1].real == -2 && pairs[1].whole == 7);

    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Offset displacement;
    int bytes;
    MPI_Type_free(&pair);
    MPI_File_get_view(file, &displacement, &etype, &filetype, representation);
    MPI_Type_size(filetype, &bytes);
    EXPECT(displacement == 0 && bytes == 10 && strcmp(representation, "external32") == 0);
    MPI_Type_free(&etype);
    MPI_Type_free(&filetype);
    MPI_File_close(&file);
}

/* The last rank comes first. */
static void shared(void)
{
    MPI_File file = open_file(WORLD, "shared.data", MPI_MODE_CREATE | MPI_MODE_WRONLY);
    MPI_Request request;
    usleep(10000 * (size - rank));
    MPI_File_iwrite_shared(file, &rank, 1, MPI_INT, &request);
    MPI_Wait(&request, IGNORE); /* NOLINT(clang-analyzer-optin.mpi.MPI-Checker) */
    MPI_File_close(&file);

    file = open_file(WORLD, "shared.data", MPI_MODE_WRONLY | MPI_MODE_APPEND);
    EXPECT(position_of(file, false) == 4L * size && position_of(file, true) == 4L * size);
    int own[16] = {rank};
    MPI_File_write_ordered(file, own, rank, MPI_INT, IGNORE);
    EXPECT(position_of(file, true) == 4L * size + 2L * size * (size - 1));
    MPI_File_close(&file);

    file = open_file(WORLD, "shared.data", MPI_MODE_RDONLY | MPI_MODE_SEQUENTIAL | MPI_MODE_DELETE_ON_CLOSE);
    usleep(10000 * rank);
    MPI_File_read_shared(file, own, 1, MPI_INT, IGNORE);
    EXPECT(own[0] == size - 1 - rank);
    MPI_File_set_view(file, MPI_DISPLACEMENT_CURRENT, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
    MPI_File_read_ordered(file, own, rank, MPI_INT, IGNORE);
    EXPECT(rank == 0 || own[0] == rank);
    MPI_File_close(&file);
    EXPECT(access("shared.data", F_OK) != 0);
}

static void properties(void)
{
    MPI_Info info;
    MPI_File file;
    MPI_Info_create(&info);
    MPI_Info_set(info, "cb_nodes", "1");
    OK(MPI_File_open(WORLD, "ufs:properties.data", SCRATCH, info, &file));
    MPI_Info_free(&info);
    EXPECT(access("properties.data", F_OK) == 0 && MPI_File_f2c(MPI_File_c2f(file)) == file);
    OK(MPI_File_preallocate(file, 100));
    OK(MPI_File_preallocate(file, 50));
    EXPECT(size_of(file) == 100);
    OK(MPI_File_set_size(file, 30));
    EXPECT(size_of(file) == 30);
    MPI_Barrier(WORLD);
    const MPI_Offset far = 5LL << 30;
    OK(MPI_File_write_at_all(file, far + rank, "x", 1, MPI_CHAR, IGNORE));
    MPI_Barrier(WORLD);
    EXPECT(size_of(file) == far + size);

    int mode, flag, members;
    char value[8];
    MPI_Group group;
    MPI_File_get_amode(file, &mode);
    MPI_File_get_group(file, &group);
    MPI_Group_size(group, &members);
    MPI_Group_free(&group);
    MPI_File_get_atomicity(file, &flag);
    EXPECT(mode == SCRATCH && members == size && !flag);
    MPI_File_get_info(file, &info);
    MPI_Info_get(info, "cb_nodes", sizeof value - 1, value, &flag);
    EXPECT(flag && strcmp(value, "1") == 0);
    MPI_Info_free(&info);
    OK(MPI_File_close(&file));
}

/* Ranks write the same scattered bytes, and each read finds those of one write alone. */
static void atomic(void)
{
    enum { PIECES = 2000 };
    static int values[PIECES];
    MPI_Datatype spread;
    MPI_Type_vector(PIECES, 1, 2, MPI_INT, &spread);
    MPI_Type_commit(&spread);
    MPI_File file = open_file(WORLD, "atomic.data", SCRATCH);
    MPI_File_set_view(file, 0, MPI_INT, spread, "native", MPI_INFO_NULL);
    MPI_File_set_atomicity(file, 1);
    for (int turn = 0; turn < 5; turn++) {
        for (int i = 0; i < PIECES; i++)
            values[i] = rank;
        MPI_File_write_at(file, 0, values, PIECES, MPI_INT, IGNORE);
        MPI_File_read_at(file, 0, values, PIECES, MPI_INT, IGNORE);
        for (int i = 0; i < PIECES; i++)
            EXPECT(values[i] == values[0]);
    }
    MPI_File_close(&file);
    MPI_Type_free(&spread);
}

static MPI_File heard_file;
static int heard_class;

static void hear(MPI_File *file, int *code, ...) /* NOLINT(readability-non-const-parameter) */
{
    heard_file = *file;
    heard_class = class_of(*code);
}

static void errors_of_opening(void)
{
    MPI_File file;
    FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    EXPECT(file == MPI_FILE_NULL);
    FAILS(MPI_ERR_NO_SUCH_FILE, MPI_File_delete("absent", MPI_INFO_NULL));
    FAILS(MPI_ERR_BAD_FILE, MPI_File_open(WORLD, ".", MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    FAILS(MPI_ERR_AMODE, MPI_File_open(WORLD, "errors.data", MPI_MODE_CREATE, MPI_INFO_NULL, &file));
    FAILS(MPI_ERR_AMODE, MPI_File_open(WORLD, "errors.data", MPI_MODE_CREATE | MPI_MODE_RDONLY, MPI_INFO_NULL, &file));
    FAILS(MPI_ERR_FILE, MPI_File_sync(MPI_FILE_NULL));
    const int anew = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY;
    OK(MPI_File_open(WORLD, "errors.data", anew, MPI_INFO_NULL, &file));
    FAILS(MPI_ERR_ACCESS, MPI_File_read(file, &(int){0}, 1, MPI_INT, IGNORE));
    MPI_File closed = file;
    OK(MPI_File_close(&file));
    FAILS(MPI_ERR_FILE, MPI_File_sync(closed));
    FAILS(MPI_ERR_FILE_EXISTS, MPI_File_open(WORLD, "errors.data", anew, MPI_INFO_NULL, &file));
    FAILS(MPI_ERR_NOT_SAME,
          MPI_File_open(WORLD, "errors.data", rank ? MPI_MODE_RDONLY : MPI_MODE_RDWR, MPI_INFO_NULL, &file));
}

static int extent_in_file(MPI_Datatype type, MPI_Aint *extent, void *state)
{
    (void)state;
    return MPI_Type_get_extent(type, &(MPI_Aint){0}, extent);
}

static void errors(void)
{
    errors_of_opening();
    OK(MPI_Register_datarep("other", NULL, NULL, extent_in_file, NULL));
    FAILS(MPI_ERR_DUP_DATAREP, MPI_Register_datarep("other", NULL, NULL, extent_in_file, NULL));
    MPI_Errhandler handler;
    MPI_File file;
    MPI_File_create_errhandler(hear, &handler);
    MPI_File_set_errhandler(MPI_FILE_NULL, handler);
    MPI_Errhandler_free(&handler);
    MPI_File_delete("absent", MPI_INFO_NULL);
    EXPECT(heard_file == MPI_FILE_NULL && heard_class == MPI_ERR_NO_SUCH_FILE);
    OK(MPI_File_open(WORLD, "errors.data", MPI_MODE_RDONLY | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL, &file));
    int value = 0;
    MPI_File_write(file, &value, 1, MPI_INT, IGNORE);
    EXPECT(heard_file == file && heard_class == MPI_ERR_READ_ONLY);

    MPI_Datatype backwards;
    MPI_Type_vector(2, 1, -2, MPI_INT, &backwards);
    MPI_Type_commit(&backwards);
    FAILS(MPI_ERR_IO, MPI_File_set_view(file, 0, MPI_INT, backwards, "native", MPI_INFO_NULL));
    MPI_Type_free(&backwards);
    FAILS(MPI_ERR_UNSUPPORTED_DATAREP, MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "other", MPI_INFO_NULL));
    FAILS(MPI_ERR_ARG, MPI_File_set_view(file, -1000, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    FAILS(MPI_ERR_IO, MPI_File_read(file, &value, 1, MPI_SHORT, IGNORE));
    FAILS(MPI_ERR_COUNT, MPI_File_read(file, &value, -1, MPI_INT, IGNORE));
    FAILS(MPI_ERR_ARG, MPI_File_read_at(file, -1, &value, 1, MPI_INT, IGNORE));
    FAILS(MPI_ERR_ARG, MPI_File_read_at(file, 1LL << 62, &value, 1, MPI_INT, IGNORE));
    FAILS(MPI_ERR_ARG, MPI_File_seek(file, -1, MPI_SEEK_CUR));
    FAILS(MPI_ERR_ARG, MPI_File_seek_shared(file, -1, MPI_SEEK_CUR));
    FAILS(MPI_ERR_NOT_SAME, MPI_File_seek_shared(file, rank, MPI_SEEK_SET));
    FAILS(MPI_ERR_IO, MPI_File_read_all_end(file, &value, IGNORE));
    OK(MPI_File_read_all_begin(file, &value, 1, MPI_INT));
    FAILS(MPI_ERR_IO, MPI_File_read_all_begin(file, &value, 1, MPI_INT));
    OK(MPI_File_read_all_end(file, &value, IGNORE));
    OK(MPI_File_close(&file));
}

static void fatal(void)
{
    MPI_File file;
    MPI_File_set_errhandler(MPI_FILE_NULL, MPI_ERRORS_ARE_FATAL);
    MPI_File_open(WORLD, "absent", MPI_MODE_RDONLY, MPI_INFO_NULL, &file);
}

static int descriptors(void)
{
    int count = 0;
    for (int number = 0; number < 256; number++)
        count += lseek(number, 0, SEEK_CUR) >= 0;
    return count;
}

static void crowd(void)
{
    MPI_File file = open_file(WORLD, "crowd.data", SCRATCH);
    int value = -1;
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, IGNORE);
    MPI_File_read_at_all(file, 4L * next, &value, 1, MPI_INT, IGNORE);
    EXPECT(value == next);
    MPI_File_close(&file);
}

static void sharing(void)
{
    MPI_File files[50];
    int before = descriptors();
    for (int i = 0; i < LENGTH(files); i++)
        files[i] = open_file(MPI_COMM_SELF, "sharing.data", SCRATCH);
    EXPECT(descriptors() == before + 1);
    for (int i = 0; i < LENGTH(files); i++) {
        MPI_File_write_at(files[i], i, "x", 1, MPI_CHAR, IGNORE);
        MPI_File_close(&files[i]);
    }
    EXPECT(descriptors() == before);
}

int main(int argc, char **argv)
{
    static const topic_t topics[] = {{"forms", forms},   {"views", views},           {"external", external},
                                     {"shared", shared}, {"properties", properties}, {"atomic", atomic},
                                     {"errors", errors}, {"fatal", fatal},           {"sharing", sharing},
                                     {"crowd", crowd}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}

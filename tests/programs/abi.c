/* The values that cross between MPICH's ABI and the library's own, in calls and in corners that other tests miss. */
#include "topics.h"

#include <limits.h>

/* More than a shim converts on its stack. */
enum { MANY = 40, UNTOUCHED = 12345 };

#define EXPECT_MESSAGE(text, call) EXPECT(strstr(message_of(call), text))

static const char *message_of(int code)
{
    static char text[MPI_MAX_ERROR_STRING];
    MPI_Error_string(code, text, &(int){0});
    return text;
}

static void types(void)
{
    /* clang-format off */
#define T(name) {MPI_##name, "MPI_" #name}
    const struct { MPI_Datatype handle; const char *name; } named[] = {
        T(BYTE), T(PACKED), T(LB), T(UB), T(CHAR), T(SIGNED_CHAR), T(UNSIGNED_CHAR), T(WCHAR), T(SHORT),
        T(UNSIGNED_SHORT), T(INT), T(UNSIGNED), T(LONG), T(UNSIGNED_LONG), T(LONG_LONG_INT), T(UNSIGNED_LONG_LONG),
        T(INT8_T), T(INT16_T), T(INT32_T), T(INT64_T), T(UINT8_T), T(UINT16_T), T(UINT32_T), T(UINT64_T), T(AINT),
        T(OFFSET), T(COUNT), T(FLOAT), T(DOUBLE), T(LONG_DOUBLE), T(C_BOOL), T(C_COMPLEX), T(C_DOUBLE_COMPLEX),
        T(C_LONG_DOUBLE_COMPLEX), T(CXX_BOOL), T(CXX_FLOAT_COMPLEX), T(CXX_DOUBLE_COMPLEX), T(CXX_LONG_DOUBLE_COMPLEX),
        T(CHARACTER), T(LOGICAL), T(INTEGER), T(INTEGER1), T(INTEGER2), T(INTEGER4), T(INTEGER8), T(REAL),
        T(DOUBLE_PRECISION), T(REAL4), T(REAL8), T(REAL16), T(COMPLEX), T(DOUBLE_COMPLEX), T(COMPLEX8), T(COMPLEX16),
        T(COMPLEX32), T(SHORT_INT), T(2INT), T(LONG_INT), T(FLOAT_INT), T(DOUBLE_INT), T(LONG_DOUBLE_INT), T(2INTEGER),
        T(2REAL), T(2DOUBLE_PRECISION), {MPIX_C_FLOAT16, "MPIX_C_FLOAT16"}};
    /* clang-format on */
    enum { COUNT = LENGTH(named) };
    MPI_Datatype given[COUNT], returned[COUNT + 1], type;
    MPI_Aint displacements[COUNT] = {0};
    int lengths[COUNT + 1] = {0};
    for (int i = 0; i < COUNT; i++) {
        char name[MPI_MAX_OBJECT_NAME];
        MPI_Type_get_name(given[i] = named[i].handle, name, &(int){0});
        EXPECT(strcmp(name, named[i].name) == 0);
    }
    MPI_Type_create_struct(COUNT, lengths, displacements, given, &type);
    returned[COUNT] = UNTOUCHED;
    MPI_Type_get_contents(type, COUNT + 1, COUNT, COUNT + 1, lengths, displacements, returned);
    EXPECT(memcmp(given, returned, sizeof given) == 0 && returned[COUNT] == UNTOUCHED);
    MPI_Type_free(&type);
    EXPECT(type == MPI_DATATYPE_NULL);
    MPI_Type_match_size(MPI_TYPECLASS_COMPLEX, 8, &type);
    EXPECT(type == MPI_COMPLEX8);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 8, &type);
    EXPECT(type == MPI_INTEGER8);
}

static void expect_contents(MPI_Datatype type, int combiner, int count, const int expected[])
{
    int integers[MANY], found_count, found_combiner, unused;
    MPI_Datatype old;
    MPI_Type_get_envelope(type, &found_count, &unused, &unused, &found_combiner);
    EXPECT(found_count == count && found_combiner == combiner);
    MPI_Type_get_contents(type, MANY, 0, 1, integers, NULL, &old);
    EXPECT(memcmp(integers, expected, count * sizeof *expected) == 0);
}

static void contents(void)
{
    /* clang-format off */
    const int darray[] = {4, 1, 3, 8, 8, 8, MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE,
                          MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG, 2, 2, 1, MPI_ORDER_FORTRAN};
    /* clang-format on */
    const int subarray[] = {1, 8, 4, 2, MPI_ORDER_C};
    MPI_Datatype type;
    MPI_Type_create_darray(4, 1, 3, darray + 3, darray + 6, darray + 9, darray + 12, MPI_ORDER_FORTRAN, MPI_INT, &type);
    expect_contents(type, MPI_COMBINER_DARRAY, LENGTH(darray), darray);
    MPI_Type_create_subarray(1, subarray + 1, subarray + 2, subarray + 3, MPI_ORDER_C, MPI_INT, &type);
    expect_contents(type, MPI_COMBINER_SUBARRAY, LENGTH(subarray), subarray);
    MPI_Type_create_f90_real(MPI_UNDEFINED, 30, &type);
    expect_contents(type, MPI_COMBINER_F90_REAL, 2, (int[]){MPI_UNDEFINED, 30});
    MPI_Type_create_f90_complex(10, MPI_UNDEFINED, &type);
    expect_contents(type, MPI_COMBINER_F90_COMPLEX, 2, (int[]){10, MPI_UNDEFINED});
}

static void undefined(void)
{
    MPI_Group world, first;
    MPI_Datatype huge;
    MPI_Request none = MPI_REQUEST_NULL;
    MPI_Status status;
    MPI_Count large;
    int number, ranks[MANY] = {0, 1, MPI_PROC_NULL};
    MPI_Comm_group(WORLD, &world);
    MPI_Group_incl(world, 1, ranks, &first);
    MPI_Group_translate_ranks(world, MANY, ranks, first, ranks);
    EXPECT(ranks[0] == 0 && ranks[1] == MPI_UNDEFINED && ranks[2] == MPI_PROC_NULL && ranks[MANY - 1] == 0);

#define GIVES_UNDEFINED(result, call) ((result) = 0, (call), EXPECT((result) == MPI_UNDEFINED))
    GIVES_UNDEFINED(number, MPI_Group_rank(MPI_GROUP_EMPTY, &number));
    GIVES_UNDEFINED(number, MPI_Topo_test(WORLD, &number));
    if (rank > 0) {
        GIVES_UNDEFINED(number, MPI_Cart_map(WORLD, 1, &(int){1}, &(int){0}, &number));
        GIVES_UNDEFINED(number, MPI_Graph_map(WORLD, 1, &(int){0}, ranks, &number));
    }
    GIVES_UNDEFINED(number, MPI_Waitany(1, &none, &number, &status));
    GIVES_UNDEFINED(number, MPI_Testany(1, &none, &number, &(int){0}, &status));
    GIVES_UNDEFINED(number, MPI_Waitsome(1, &none, &number, ranks, &status));
    GIVES_UNDEFINED(number, MPI_Testsome(1, &none, &number, ranks, &status));
    MPI_Status_set_elements(&status, MPI_BYTE, 3);
    GIVES_UNDEFINED(number, MPI_Get_count(&status, MPI_INT, &number));
    GIVES_UNDEFINED(number, MPI_Get_elements(&status, MPI_INT, &number));
    GIVES_UNDEFINED(large, MPI_Get_count_c(&status, MPI_INT, &large));
    GIVES_UNDEFINED(large, MPI_Get_elements_x(&status, MPI_INT, &large));
    MPI_Type_contiguous(INT_MAX, MPI_INT, &huge);
    GIVES_UNDEFINED(number, MPI_Type_size(huge, &number));
    GIVES_UNDEFINED(number, MPI_Pack_size(INT_MAX, MPI_INT, WORLD, &number));
    MPI_Buffer_attach_c(ranks, (MPI_Count)INT_MAX + 1);
    GIVES_UNDEFINED(number, MPI_Buffer_detach(&(void *){NULL}, &number));
}

static int query(void *state, MPI_Status *status)
{
    status->MPI_SOURCE = MPI_UNDEFINED;
    EXPECT(status->MPI_TAG == MPI_ANY_TAG);
    MPI_Status_set_elements_x(status, MPI_BYTE, 5LL << 32 | 7);
    MPI_Status_set_cancelled(status, 1);
    return *(int *)state;
}

static void statuses(void)
{
    MPI_Status status = {.MPI_SOURCE = UNTOUCHED, .MPI_TAG = UNTOUCHED, .MPI_ERROR = UNTOUCHED}, all[MANY];
    MPI_Request requests[MANY];
    MPI_Count bytes;
    int flag, count, indices[MANY];
    MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &flag, &status);
    MPI_Status_set_cancelled(&status, 1);
    EXPECT(!flag && status.MPI_SOURCE == UNTOUCHED && status.MPI_TAG == UNTOUCHED);
    MPI_Recv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &status);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == MPI_ANY_TAG && status.MPI_ERROR == UNTOUCHED);

    MPI_Grequest_start(query, NULL, NULL, &(int){MPI_ERR_SPAWN}, requests);
    MPI_Grequest_complete(requests[0]);
    set_errhandlers(MPI_ERRORS_RETURN);
    EXPECT(MPI_Wait(requests, &status) == MPI_ERR_SPAWN && requests[0] == MPI_REQUEST_NULL);
    MPI_Get_elements_x(&status, MPI_BYTE, &bytes);
    MPI_Test_cancelled(&status, &flag);
    EXPECT(status.MPI_SOURCE == MPI_UNDEFINED && status.MPI_TAG == MPI_ANY_TAG && bytes == (5LL << 32 | 7) && flag);

    for (int i = 0; i < MANY; i++) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, i, MPI_COMM_SELF, &requests[i]);
        all[i].MPI_TAG = UNTOUCHED;
    }
    MPI_Send(NULL, 0, MPI_INT, 0, MANY - 1, MPI_COMM_SELF);
    MPI_Waitsome(MANY, requests, &count, indices, all);
    EXPECT(count == 1 && all[0].MPI_TAG == MANY - 1 && all[1].MPI_TAG == UNTOUCHED);
    EXPECT(requests[MANY - 1] == MPI_REQUEST_NULL && requests[0] != MPI_REQUEST_NULL);
    for (int i = 0; i < MANY - 1; i++)
        MPI_Send(&i, i == 1, MPI_INT, 0, i, MPI_COMM_SELF);
    EXPECT(class_of(MPI_Waitall(MANY, requests, all)) == MPI_ERR_IN_STATUS);
    EXPECT(all[0].MPI_ERROR == MPI_SUCCESS && class_of(all[1].MPI_ERROR) == MPI_ERR_TRUNCATE);
    EXPECT(all[MANY - 2].MPI_TAG == MANY - 2 && all[MANY - 1].MPI_SOURCE == MPI_ANY_SOURCE);
}

static int copy_type_attribute(MPI_Datatype type, int key, void *state, void *value, void *copy, int *flag)
{
    EXPECT(type == MPI_DOUBLE_INT && key == *(int *)state);
    *(void **)copy = value;
    *flag = 1;
    return MPI_SUCCESS;
}

static int delete_from_window(MPI_Win win, int key, void *value, void *state)
{
    EXPECT(win == *(MPI_Win *)value && key == *(int *)state);
    return MPI_SUCCESS;
}

static void attributes(void)
{
    int *value, flag, key;
    MPI_Aint fortran_value;
    MPI_Datatype copy;
    MPI_Win win;
    MPI_Comm_get_attr(WORLD, MPI_HOST, &value, &flag);
    EXPECT(flag && *value == MPI_PROC_NULL);
    MPI_Attr_get(WORLD, MPI_IO + 1, &value, &flag); /* Fortran's key */
    EXPECT(flag && *value == MPI_ANY_SOURCE);
    MPI_Comm_get_attr(WORLD, MPI_UNIVERSE_SIZE, &value, &flag);
    EXPECT(!flag);
    MPI_Add_error_class(&key);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &flag);
    EXPECT(key == MPI_ERR_LASTCODE + 1 && *value == key);

    MPI_Type_create_keyval(copy_type_attribute, MPI_TYPE_NULL_DELETE_FN, &key, &key);
    MPI_Type_set_attr(MPI_DOUBLE_INT, key, &flag);
    MPI_Type_dup(MPI_DOUBLE_INT, &copy);
    MPI_Type_get_attr(copy, key, &value, &flag);
    EXPECT(flag && value == &flag);
    MPI_Type_free_keyval(&key);
    EXPECT(key == MPI_KEYVAL_INVALID);

    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_get_attr(win, MPI_WIN_MODEL, &value, &flag);
    EXPECT(*value == MPI_WIN_UNIFIED);
    MPI_Win_get_attr(win, MPI_WIN_CREATE_FLAVOR + 1, &fortran_value, &flag);
    EXPECT(fortran_value == MPI_WIN_FLAVOR_DYNAMIC);
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, delete_from_window, &key, &key);
    MPI_Win_set_attr(win, key, &win);
    MPI_Win_free(&win);
}

static void add_large(void *in, void *inout, MPI_Count *count, MPI_Datatype *type) /* NOLINT: MPI's signature */
{
    EXPECT(*count == 1 && *type == MPI_UINT16_T);
    *(short *)inout += *(short *)in;
}

static void handles(void)
{
    const MPI_Errhandler handlers[] = {MPI_ERRORS_RETURN, MPI_ERRORS_ABORT, MPI_ERRORS_ARE_FATAL};
    MPI_Errhandler handler;
    MPI_Message message;
    MPI_Group group;
    MPI_Comm comm = WORLD;
    MPI_Op op;
    short sum = 1;
    for (int i = 0; i < LENGTH(handlers); i++) {
        MPI_Comm_set_errhandler(WORLD, handlers[i]);
        MPI_Comm_get_errhandler(WORLD, &handler);
        EXPECT(handler == handlers[i]);
    }
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
    EXPECT(message == MPI_MESSAGE_NO_PROC);
    MPI_Mrecv(NULL, 0, MPI_INT, &message, MPI_STATUS_IGNORE);
    EXPECT(message == MPI_MESSAGE_NULL);
    MPI_Group_union(MPI_GROUP_EMPTY, MPI_GROUP_EMPTY, &group);
    EXPECT(group == MPI_GROUP_EMPTY);
    MPI_Comm_split_type(WORLD, MPI_UNDEFINED, 0, MPI_INFO_ENV, &comm);
    EXPECT(comm == MPI_COMM_NULL);
    MPI_Op_create_c(add_large, 1, &op);
    MPI_Reduce_local(&(short){2}, &sum, 1, MPI_UINT16_T, op);
    MPI_Op_free(&op);
    EXPECT(sum == 3 && op == MPI_OP_NULL);
}

/* The array of datatypes that MPI_IN_PLACE makes unused must not be read. */
static void alltoallw(void)
{
    int data[MANY], counts[MANY], offsets[MANY];
    MPI_Datatype each[MANY];
    EXPECT(size <= MANY);
    for (int i = 0; i < size; i++) {
        data[i] = rank;
        counts[i] = 1;
        offsets[i] = i * sizeof *data;
        each[i] = MPI_INT;
    }
    MPI_Alltoallw(MPI_IN_PLACE, NULL, NULL, (MPI_Datatype *)sizeof *each, data, counts, offsets, each, WORLD);
    for (int i = 0; i < size; i++)
        EXPECT(data[i] == i);
}

static void invalid(void)
{
    MPI_Request request = 0x1234;
    MPI_Datatype type = UNTOUCHED;
    MPI_Win win;
    int number;
    set_errhandlers(MPI_ERRORS_RETURN);
    EXPECT_MESSAGE("MPI_ERR_RANK: rank -2 is not", MPI_Send(NULL, 0, MPI_INT, MPI_ANY_SOURCE, 0, WORLD));
    EXPECT_MESSAGE("MPI_ERR_TAG: tag -1 is not", MPI_Send(NULL, 0, MPI_INT, 0, MPI_ANY_TAG, WORLD));
    EXPECT_MESSAGE("MPI_ERR_ROOT: the root, -3,", MPI_Bcast(NULL, 0, MPI_INT, MPI_ROOT, WORLD));
    EXPECT_MESSAGE("MPI_ERR_REQUEST: 0x1234 is not", MPI_Wait(&request, MPI_STATUS_IGNORE));
    EXPECT_MESSAGE("MPI_ERR_GROUP: 0x44000000 is not", MPI_Group_size(WORLD, &number));
    EXPECT_MESSAGE("MPI_ERR_KEYVAL: 0x64400001 is not", MPI_Comm_set_attr(WORLD, MPI_TAG_UB, NULL));
    EXPECT_MESSAGE("MPI_ERR_ARG: 0x14000000 is not", MPI_Comm_set_errhandler(WORLD, MPI_ERRHANDLER_NULL));
    EXPECT_MESSAGE("MPI_ERR_ARG: status is a null", MPI_Recv(NULL, 0, MPI_INT, 0, 0, WORLD, NULL));
    EXPECT_MESSAGE("MPI_ERR_ARG: no datatype of class 1 ", MPI_Type_match_size(MPI_TYPECLASS_REAL, 3, &type));
    EXPECT(request == 0x1234 && type == UNTOUCHED);

    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    EXPECT_MESSAGE("MPI_ERR_RANK: there is no rank -2 ", MPI_Win_lock(MPI_LOCK_SHARED, MPI_ANY_SOURCE, 0, win));
    EXPECT_MESSAGE("MPI_ERR_ASSERT: 1025 is not", MPI_Win_lock_all(MPI_MODE_NOCHECK | 1, win));
    /* The library's own constants are among these, and are as invalid as their neighbours. */
    for (number = -0x70000000; number < -0x70000000 + 200; number++) {
        EXPECT(class_of(MPI_Send(NULL, 0, MPI_INT, number, 0, WORLD)) == MPI_ERR_RANK);
        EXPECT(class_of(MPI_Win_lock(number, 0, 0, win)) == MPI_ERR_LOCKTYPE);
    }
    MPI_Win_free(&win);
}

/* MPICH's own bindings use these since version 4.3. The library that this is linked to may be older. */
#if MPICH_NUMVERSION < 40300000
__attribute__((weak)) int MPIX_Op_create_x(void (*)(void *, void *, MPI_Count, MPI_Datatype, void *), void (*)(void *),
                                           int, void *, MPI_Op *);
__attribute__((weak)) int MPIX_Comm_create_errhandler_x(void (*)(MPI_Comm, int, void *), void (*)(void *), void *,
                                                        MPI_Errhandler *);
#endif

static void add_state(void *in, void *inout, MPI_Count count, MPI_Datatype type, void *state)
{
    EXPECT(count == 1 && type == MPI_INT);
    *(int *)inout += *(int *)in + *(int *)state;
}

static void keep_class(MPI_Comm comm, int code, void *state)
{
    EXPECT(comm == WORLD);
    *(int *)state = class_of(code);
}

static void clear_state(void *state)
{
    *(int *)state = 0;
}

static void closures(void)
{
    int state = 100, sum = 1;
    MPI_Op op;
    MPI_Request request;
    MPIX_Op_create_x(add_state, clear_state, 1, &state, &op);
    MPI_Iallreduce(MPI_IN_PLACE, &sum, 1, MPI_INT, op, WORLD, &request);
    MPI_Op_free(&op);
    EXPECT(state == 100);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    EXPECT(sum == 102 && state == 0);

    MPI_Errhandler handler;
    MPIX_Comm_create_errhandler_x(keep_class, clear_state, &state, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    MPI_Send(NULL, 0, MPI_INT, size, 0, WORLD);
    EXPECT(state == MPI_ERR_RANK);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_ARE_FATAL);
    EXPECT(state == 0);
}

int main(int argc, char **argv)
{
    const topic_t topics[] = {{"types", types},         {"contents", contents},     {"undefined", undefined},
                              {"statuses", statuses},   {"attributes", attributes}, {"handles", handles},
                              {"alltoallw", alltoallw}, {"invalid", invalid},       {"closures", closures}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}

/* The calls of MPI 4.1 and 5.0. It is built for the standard ABI, since MPICH 4.0's mpi.h has none of them. */
#include "topics.h"

#if MPI_VERSION >= 5
enum { LARGE = 1 << 20, UNTOUCHED = 12345 };

static char large[LARGE];

static void expect_value(MPI_Info info, const char *key, const char *expected)
{
    char value[64];
    int flag;
    MPI_Info_get_string(info, key, &(int){sizeof value}, value, &flag);
    EXPECT(flag && strcmp(value, expected) == 0);
}

static void windows(void)
{
    MPI_Info info;
    MPI_Win win;
    MPI_Aint bytes;
    int unit, *own, *base;
    MPI_Info_create(&info);
    MPI_Info_set(info, "mpi_accumulate_granularity", "8");
    MPI_Win_allocate(40, 4, info, WORLD, &own, &win);
    MPI_Info_free(&info);
    MPI_Win_shared_query(win, rank, &bytes, &unit, &base);
    EXPECT(bytes == 40 && unit == 4 && base == own);
    MPI_Win_shared_query(win, next, &bytes, &unit, &base);
    EXPECT(bytes == 0 && !base);
    MPI_Win_get_info(win, &info);
    expect_value(info, "mpi_accumulate_granularity", "8");
    expect_value(info, "mpi_memory_alloc_kinds", "mpi,system");
    MPI_Info_free(&info);
    MPI_Win_free(&win);

    char name[MPI_MAX_OBJECT_NAME];
    MPI_Win_get_name(MPI_WIN_NULL, name, &unit);
    EXPECT(strcmp(name, "MPI_WIN_NULL") == 0);
    MPI_Win_create_dynamic(MPI_INFO_NULL, WORLD, &win);
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    EXPECT(class_of(MPI_Win_shared_query(win, rank, &bytes, &unit, &base)) == MPI_ERR_RMA_FLAVOR);
    MPI_Win_free(&win);
}

/* A large message leaves the buffer only when it is received. */
static void buffers(void)
{
    MPI_Comm copy;
    MPI_Request first, second;
    void *address;
    int flag, bytes;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Comm_attach_buffer(copy, MPI_BUFFER_AUTOMATIC, 0);
    EXPECT_ERROR(MPI_ERR_BUFFER, MPI_Bsend(large, 1, MPI_CHAR, next, 0, WORLD));
    MPI_Bsend(large, LARGE, MPI_CHAR, next, 1, copy);
    MPI_Comm_iflush_buffer(copy, &first);
    MPI_Bsend(large, LARGE, MPI_CHAR, next, 2, copy);
    MPI_Comm_iflush_buffer(copy, &second);
    MPI_Test(&first, &flag, MPI_STATUS_IGNORE);
    EXPECT(!flag);
    MPI_Barrier(WORLD);
    MPI_Recv(large, LARGE, MPI_CHAR, previous, 1, copy, MPI_STATUS_IGNORE);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    MPI_Test(&second, &flag, MPI_STATUS_IGNORE);
    EXPECT(!flag);
    MPI_Barrier(WORLD);
    MPI_Recv(large, LARGE, MPI_CHAR, previous, 2, copy, MPI_STATUS_IGNORE);
    MPI_Comm_flush_buffer(copy);
    MPI_Test(&second, &flag, MPI_STATUS_IGNORE);
    EXPECT(flag);
    MPI_Comm_detach_buffer(copy, &address, &bytes);
    EXPECT(address == MPI_BUFFER_AUTOMATIC);
    MPI_Comm_free(&copy);

    MPI_Buffer_attach(large, LARGE);
    MPI_Bsend(&rank, 1, MPI_INT, next, 0, WORLD);
    MPI_Buffer_flush();
    MPI_Buffer_iflush(&first);
    MPI_Wait(&first, MPI_STATUS_IGNORE);
    MPI_Recv(&flag, 1, MPI_INT, previous, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Buffer_detach(&address, &bytes);
    EXPECT(flag == previous && address == large && bytes == LARGE);
}

static void statuses(void)
{
    MPI_Request requests[3] = {MPI_REQUEST_NULL};
    MPI_Status all[3], status;
    int flag, index, count, indices[3], value;
    MPI_Request_get_status_any(1, requests, &index, &flag, &status);
    EXPECT(flag && index == MPI_UNDEFINED);
    for (int tag = 1; tag <= 2; tag++)
        MPI_Irecv(NULL, 0, MPI_INT, 0, tag, MPI_COMM_SELF, &requests[tag]);
    MPI_Request_get_status_any(3, requests, &index, &flag, &status);
    EXPECT(!flag && index == MPI_UNDEFINED);
    MPI_Ssend(NULL, 0, MPI_INT, 0, 2, MPI_COMM_SELF);
    MPI_Request_get_status_any(3, requests, &index, &flag, &status);
    EXPECT(flag && index == 2 && status.MPI_TAG == 2);
    MPI_Request_get_status_some(3, requests, &count, indices, all);
    EXPECT(count == 1 && indices[0] == 2 && all[0].MPI_TAG == 2);
    MPI_Request_get_status_all(3, requests, &flag, all);
    EXPECT(!flag);
    MPI_Ssend(NULL, 0, MPI_INT, 0, 1, MPI_COMM_SELF);
    MPI_Request_get_status_all(3, requests, &flag, all);
    EXPECT(flag && all[0].MPI_TAG == MPI_ANY_TAG && all[1].MPI_TAG == 1 && requests[1] != MPI_REQUEST_NULL);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);

    MPI_Status_set_source(&status, MPI_PROC_NULL);
    MPI_Status_set_error(&status, UNTOUCHED);
    EXPECT(status.MPI_SOURCE == MPI_PROC_NULL && status.MPI_TAG == 2 && status.MPI_ERROR == UNTOUCHED);
    MPI_Status_set_tag(&status, MPI_ANY_TAG);
    EXPECT((MPI_Status_get_source(&status, &value), value == MPI_PROC_NULL));
    EXPECT((MPI_Status_get_tag(&status, &value), value == MPI_ANY_TAG));
    EXPECT((MPI_Status_get_error(&status, &value), value == UNTOUCHED));
    MPI_Count elements;
    MPI_Status_set_elements_c(&status, MPI_BYTE, 5LL << 32 | 7);
    MPI_Get_elements_c(&status, MPI_BYTE, &elements);
    EXPECT(elements == (5LL << 32 | 7));
}

static void others(void)
{
    MPI_Datatype pair;
    MPI_Type_get_value_index(MPI_DOUBLE, MPI_INT, &pair);
    EXPECT(pair == MPI_DOUBLE_INT);
    MPI_Type_get_value_index(MPI_CHAR, MPI_CHAR, &pair);
    EXPECT(pair == MPI_DATATYPE_NULL);
    MPI_Type_match_size(MPI_TYPECLASS_INTEGER, 16, &pair);
    EXPECT(pair == MPI_INTEGER16);

    int class, code, major, minor, flag, *value;
    MPI_Add_error_class(&class);
    MPI_Add_error_code(class, &code);
    MPI_Add_error_string(code, "ours");
    EXPECT_ERROR(MPI_ERR_ARG, MPI_Remove_error_code(code));
    MPI_Remove_error_string(code);
    EXPECT_ERROR(MPI_ERR_ARG, MPI_Remove_error_class(class));
    MPI_Remove_error_code(code);
    MPI_Remove_error_class(class);
    MPI_Comm_get_attr(WORLD, MPI_LASTUSEDCODE, &value, &flag);
    EXPECT(*value == MPI_ERR_LASTCODE);

    MPI_Info info;
    MPI_Comm host, copy;
    char resource[MPI_MAX_INFO_KEY + 1];
    MPI_Get_hw_resource_info(&info);
    MPI_Info_get_nthkey(info, 0, resource);
    MPI_Info_set(info, "mpi_hw_resource_type", resource);
    MPI_Comm_split_type(WORLD, MPI_COMM_TYPE_RESOURCE_GUIDED, 0, info, &host);
    MPI_Comm_size(host, &code);
    EXPECT(code == 2);

    /* The standard ABI's MPI_COMM_DUP_FN is the number 1. */
    MPI_Comm_create_keyval((void *)1, NULL, &code, NULL);
    MPI_Comm_set_attr(host, code, &class);
    MPI_Comm_dup(host, &copy);
    MPI_Comm_get_attr(copy, code, &value, &flag);
    EXPECT(flag && value == &class);

    MPI_Abi_get_version(&major, &minor);
    EXPECT(major == 1 && minor == 0);
    MPI_Abi_get_info(&info);
    expect_value(info, "mpi_count_size", "8");
    MPI_Abi_get_fortran_booleans(4, &major, &minor, &flag);
    EXPECT(flag && major == 1 && minor == 0);
    EXPECT(MPI_Comm_toint(WORLD) == 0x101 && MPI_Comm_fromint(MPI_Comm_toint(copy)) == copy);
}

int main(int argc, char **argv)
{
    const topic_t topics[] = {{"windows", windows}, {"buffers", buffers}, {"statuses", statuses}, {"others", others}};
    return run_topic(argc, argv, topics, LENGTH(topics));
}
#endif

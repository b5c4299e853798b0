/* Sessions and the tool interface. Usage: sessions TOPIC. Rank 0 prints "ok". */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))

static int rank, errors;
static MPI_Session late;

static MPI_Session begin(void)
{
    MPI_Session session;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    return session;
}

/* Each rank puts its number to the next. */
static void use(MPI_Session session)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Win win;
    int size, *cell;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "ring", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &size);
    MPI_Win_allocate(sizeof *cell, sizeof *cell, MPI_INFO_NULL, comm, &cell, &win);
    MPI_Win_fence(0, win);
    MPI_Put(&rank, 1, MPI_INT, (rank + 1) % size, 0, 1, MPI_INT, win);
    MPI_Win_fence(0, win);
    EXPECT(size == 3 && *cell == (rank + 2) % 3);
    MPI_Win_free(&win);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
}

static void use_and_end(MPI_Session session)
{
    use(session);
    MPI_Session_finalize(&session);
    EXPECT(session == MPI_SESSION_NULL);
}

static void in_turn(void)
{
    int flag;
    use_and_end(begin());
    use_and_end(begin());
    MPI_Initialized(&flag);
    EXPECT(!flag);
}

static void around_world(void)
{
    int flag;
    MPI_Session session = begin();
    MPI_Init(NULL, NULL);
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    MPI_Finalized(&flag);
    EXPECT(flag);
    use_and_end(session);
}

static void end_late(void)
{
    use_and_end(late);
}

static void at_exit(void)
{
    atexit(end_late);
    use(late = begin());
}

static void count_error(MPI_Session *session, int *code, ...) /* NOLINT(readability-non-const-parameter) */
{
    (void)session, (void)code;
    errors++;
}

static void queries(void)
{
    MPI_Errhandler handler;
    MPI_Session session;
    MPI_Info info;
    MPI_Group group;
    char text[32];
    int count, length = 0, flag;
    MPI_Session_create_errhandler(count_error, &handler);
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "none");
    EXPECT(MPI_Session_init(info, handler, &session) != MPI_SUCCESS && errors == 1);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_FUNNELED");
    MPI_Session_init(info, handler, &session);
    MPI_Info_free(&info);
    MPI_Errhandler_free(&handler);

    MPI_Session_get_info(session, &info);
    MPI_Info_get(info, "thread_level", sizeof text - 1, text, &flag);
    EXPECT(flag && strcmp(text, "MPI_THREAD_FUNNELED") == 0);
    MPI_Info_free(&info);
    MPI_Session_get_num_psets(session, MPI_INFO_NULL, &count);
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, NULL);
    EXPECT(count == 2 && length == sizeof "mpi://SELF");
    MPI_Session_get_nth_pset(session, MPI_INFO_NULL, 1, &length, text);
    MPI_Session_get_pset_info(session, text, &info);
    MPI_Info_get(info, "mpi_size", sizeof text - 1, text, &flag);
    EXPECT(flag && strcmp(text, "1") == 0);
    MPI_Info_free(&info);
    EXPECT(MPI_Group_from_session_pset(session, "mpi://NONE", &group) != MPI_SUCCESS && errors == 2);
    use_and_end(session);
}

static void tools(void)
{
    int number = -1;
    MPI_T_pvar_session pvars;
    MPI_T_cvar_handle variable;
    EXPECT(MPI_T_cvar_get_num(&number) == MPI_T_ERR_NOT_INITIALIZED);
    EXPECT(MPI_T_init_thread(MPI_THREAD_FUNNELED, &number) == MPI_SUCCESS && number == MPI_THREAD_FUNNELED);
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    EXPECT(MPI_T_pvar_get_num(&number) == MPI_SUCCESS && number == 0);
    EXPECT(MPI_T_cvar_get_index("ANY", &number) == MPI_T_ERR_INVALID_NAME);
    EXPECT(MPI_T_cvar_handle_alloc(0, NULL, &variable, &number) == MPI_T_ERR_INVALID_INDEX);
    EXPECT(MPI_T_cvar_read(MPI_T_CVAR_HANDLE_NULL, &number) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_session_create(&pvars) == MPI_SUCCESS);
    EXPECT(MPI_T_pvar_start(pvars, MPI_T_PVAR_ALL_HANDLES) == MPI_SUCCESS);
    EXPECT(MPI_T_pvar_stop(pvars, MPI_T_PVAR_HANDLE_NULL) == MPI_T_ERR_INVALID_HANDLE);
    EXPECT(MPI_T_pvar_session_free(&pvars) == MPI_SUCCESS && pvars == MPI_T_PVAR_SESSION_NULL);
    MPI_Finalize();
    EXPECT(MPI_T_finalize() == MPI_SUCCESS);
    EXPECT(MPI_T_finalize() == MPI_T_ERR_NOT_INITIALIZED);
}

static void left_open(void)
{
    use(begin());
}

static void without_world(void)
{
    begin();
    MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    /* clang-format off */
#define TOPIC(name) if (argc > 1 && strcmp(argv[1], #name) == 0) name();
    TOPIC(in_turn) TOPIC(around_world) TOPIC(at_exit) TOPIC(queries) TOPIC(tools) TOPIC(left_open) TOPIC(without_world)
    if (rank == 0) puts("ok");
    /* clang-format on */
    return 0;
}

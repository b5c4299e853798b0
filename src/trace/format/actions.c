#include "trace/format/actions.h"

#define HAS(field) FIELD_BIT(FIELD_##field)
#define MESSAGE_KEYS (HAS(COMM) | HAS(BLOCKS))
#define MOVING (MESSAGE_KEYS | HAS(RESULT_BLOCKS))
#define REDUCING (MOVING | HAS(OP) | HAS(TYPE))
#define OPERATION_KEYS (HAS(WIN) | HAS(BLOCKS) | HAS(TARGET_BLOCKS))
#define WINDOW_KEYS (HAS(NEW_WIN) | HAS(COMM))
#define SENT FIELD_TARGET, FIELD_TAG, FIELD_BYTES
#define WANTED FIELD_SOURCE, FIELD_WANTED_TAG
#define PLACE FIELD_TARGET, FIELD_DISPLACEMENT

/* clang-format off */
#define ROW(name, kind, call, keys, implied, simgrid, ...) \
    {name, kind, CALL_##call, {__VA_ARGS__}, keys, implied, simgrid, 0}
#define PLAIN(name, kind, call, keys, ...) ROW(name, COMMAND_##kind, call, keys, 0, NULL, __VA_ARGS__)
#define WINDOW(name, flavor, call, keys, ...) \
    {name, COMMAND_WIN_CREATE, CALL_##call, {__VA_ARGS__}, keys, 0, NULL, WINDOW_##flavor}
/* An action, and its twin with a request. */
#define TWINS(name, prefix, kind, call, twin, keys, implied, simgrid, ...) \
    ROW(name, COMMAND_##kind, call, keys, implied, simgrid, __VA_ARGS__), \
    ROW(prefix name, COMMAND_##kind, twin, (keys) | HAS(REQUEST), implied, simgrid, __VA_ARGS__)
#define COLLECTIVE(name, kind, call, twin, keys, simgrid, ...) \
    TWINS(name, "i", kind, call, twin, keys, 0, simgrid, __VA_ARGS__)
#define OPERATION(name, kind, call, twin, ...) TWINS(name, "r", kind, call, twin, OPERATION_KEYS, 0, NULL, __VA_ARGS__)
#define FILE_ACCESS(name, kind) \
    PLAIN("file_" #name, FILE_##kind, File_##name, MESSAGE_KEYS, FIELD_BYTES), \
    PLAIN("file_i" #name, FILE_##kind, File_i##name, MESSAGE_KEYS | HAS(REQUEST), FIELD_BYTES)

const action_t trace_actions[] = {
    PLAIN("init", INIT, Init, 0, FIELD_NONE),
    PLAIN("finalize", FINALIZE, Finalize, 0, FIELD_NONE),
    PLAIN("compute", COMPUTE, NONE, 0, FIELD_WORK),
    PLAIN("sleep", SLEEP, NONE, 0, FIELD_DURATION),
    PLAIN("clock", CLOCK, Wtime, 0, FIELD_NONE),
    ROW("spin", ENTRY_SPIN, Wtime, 0, 0, NULL, FIELD_DURATION),
    PLAIN("poll", POLL, Win_sync, 0, FIELD_POLLS),
    PLAIN("thread_wait", THREAD_WAIT, NONE, 0, FIELD_AWAITED),
    PLAIN("pcontrol", REGION, Pcontrol, 0, FIELD_LEVEL),

    TWINS("send", "i", SEND, Send, Isend, MESSAGE_KEYS | HAS(CHANNEL), 0, "d", SENT),
    TWINS("ssend", "i", SEND, Ssend, Issend, MESSAGE_KEYS, FLAG_SYNCHRONOUS, "d", SENT),
    TWINS("bsend", "i", SEND, Bsend, Ibsend, MESSAGE_KEYS, FLAG_BUFFERED, "d", SENT),
    TWINS("recv", "i", RECEIVE, Recv, Irecv, MESSAGE_KEYS | HAS(CHANNEL), 0, "d", WANTED, FIELD_BYTES),
    TWINS("mrecv", "i", RECEIVE, Mrecv, Imrecv, HAS(BLOCKS), FLAG_MATCHED, NULL, FIELD_MESSAGE, FIELD_BYTES),
    PLAIN("probe", PROBE, Probe, HAS(COMM), WANTED),
    ROW("mprobe", COMMAND_PROBE, Mprobe, HAS(COMM), FLAG_MATCHED, NULL, WANTED),
    PLAIN("wait", WAIT, Wait, HAS(REQUESTS), FIELD_NONE),
    PLAIN("waitall", WAIT, Waitall, HAS(REQUESTS), FIELD_NONE),
    PLAIN("cancel", CANCEL, Cancel, HAS(REQUEST), FIELD_NONE),

    COLLECTIVE("barrier", BARRIER, Barrier, Ibarrier, HAS(COMM), NULL, FIELD_NONE),
    COLLECTIVE("bcast", BCAST, Bcast, Ibcast, MOVING | HAS(ROOT), "rd", FIELD_BYTES),
    COLLECTIVE("reduce", REDUCE, Reduce, Ireduce, REDUCING | HAS(ROOT), "frd", FIELD_BYTES),
    COLLECTIVE("allreduce", ALLREDUCE, Allreduce, Iallreduce, REDUCING, "fd", FIELD_BYTES),
    COLLECTIVE("scan", SCAN, Scan, Iscan, REDUCING, "fd", FIELD_BYTES),
    COLLECTIVE("exscan", EXSCAN, Exscan, Iexscan, REDUCING, "fd", FIELD_BYTES),
    COLLECTIVE("gather", GATHER, Gather, Igather, MOVING | HAS(ROOT), "crdo", FIELD_BYTES),
    COLLECTIVE("scatter", SCATTER, Scatter, Iscatter, MOVING | HAS(ROOT), "crdo", FIELD_BYTES),
    COLLECTIVE("alltoall", ALLTOALL, Alltoall, Ialltoall, MOVING, "cdo", FIELD_BYTES),
    COLLECTIVE("allgather", ALLGATHER, Allgather, Iallgather, MOVING, "cdo", FIELD_SIZES),
    COLLECTIVE("reduce_scatter", REDUCE_SCATTER, Reduce_scatter, Ireduce_scatter, REDUCING, NULL, FIELD_SIZES),
    COLLECTIVE("exchange", EXCHANGE, Alltoallv, Ialltoallv, MOVING | HAS(TO) | HAS(FROM), NULL, FIELD_NONE),

    PLAIN("comm_dup", COMM_DUP, Comm_dup, HAS(COMM), FIELD_NEW),
    PLAIN("comm_idup", COMM_DUP, Comm_idup, HAS(COMM) | HAS(REQUEST), FIELD_NEW),
    PLAIN("comm_split", COMM_SPLIT, Comm_split, HAS(COMM), FIELD_NEW, FIELD_COLOR, FIELD_KEY),
    PLAIN("comm_join", COMM_JOIN, Comm_create_group, HAS(JOIN_TAG), FIELD_NEW, FIELD_RANKS),
    PLAIN("comm_free", COMM_FREE, Comm_free, HAS(COMM), FIELD_NONE),

    WINDOW("win_create", CREATE, Win_create, WINDOW_KEYS | HAS(UNIT), FIELD_BYTES),
    WINDOW("win_allocate", ALLOCATE, Win_allocate, WINDOW_KEYS | HAS(UNIT), FIELD_BYTES),
    WINDOW("win_allocate_shared", SHARED, Win_allocate_shared, WINDOW_KEYS | HAS(UNIT), FIELD_BYTES),
    WINDOW("win_create_dynamic", DYNAMIC, Win_create_dynamic, WINDOW_KEYS, FIELD_NONE),
    PLAIN("win_free", WIN_FREE, Win_free, HAS(WIN), FIELD_NONE),
    PLAIN("win_attach", WIN_ATTACH, Win_attach, HAS(WIN), FIELD_ADDRESS, FIELD_BYTES),
    PLAIN("win_detach", WIN_DETACH, Win_detach, HAS(WIN), FIELD_ADDRESS),
    PLAIN("win_set_name", WIN_NAME, Win_set_name, HAS(WIN), FIELD_NAME),
    PLAIN("win_set_info", WIN_HINTS, Win_set_info, HAS(WIN), FIELD_NONE),

    OPERATION("put", PUT, Put, Rput, PLACE, FIELD_BYTES),
    OPERATION("get", GET, Get, Rget, PLACE, FIELD_BYTES),
    OPERATION("accumulate", ACCUMULATE, Accumulate, Raccumulate, PLACE, FIELD_BYTES, FIELD_OP, FIELD_TYPE),
    OPERATION("get_accumulate", GET_ACCUMULATE, Get_accumulate, Rget_accumulate, PLACE, FIELD_BYTES, FIELD_OP,
              FIELD_TYPE),
    PLAIN("fetch_and_op", FETCH_AND_OP, Fetch_and_op, OPERATION_KEYS, PLACE, FIELD_OP, FIELD_TYPE),
    PLAIN("compare_and_swap", COMPARE_AND_SWAP, Compare_and_swap, HAS(WIN), PLACE, FIELD_TYPE),

    PLAIN("win_fence", FENCE, Win_fence, HAS(WIN), FIELD_NONE),
    PLAIN("win_post", POST, Win_post, HAS(WIN), FIELD_RANKS),
    PLAIN("win_start", START, Win_start, HAS(WIN), FIELD_RANKS),
    PLAIN("win_complete", COMPLETE, Win_complete, HAS(WIN), FIELD_NONE),
    PLAIN("win_wait", WIN_WAIT, Win_wait, HAS(WIN), FIELD_NONE),
    PLAIN("win_lock", LOCK, Win_lock, HAS(WIN), FIELD_TARGET),
    PLAIN("win_unlock", UNLOCK, Win_unlock, HAS(WIN), FIELD_TARGET),
    PLAIN("win_lock_all", LOCK_ALL, Win_lock_all, HAS(WIN), FIELD_NONE),
    PLAIN("win_unlock_all", UNLOCK_ALL, Win_unlock_all, HAS(WIN), FIELD_NONE),
    PLAIN("win_flush", FLUSH, Win_flush, HAS(WIN), FIELD_TARGET),
    PLAIN("win_flush_all", FLUSH, Win_flush_all, HAS(WIN), FIELD_NONE),
    ROW("win_flush_local", COMMAND_FLUSH, Win_flush_local, HAS(WIN), FLAG_LOCAL, NULL, FIELD_TARGET),
    ROW("win_flush_local_all", COMMAND_FLUSH, Win_flush_local_all, HAS(WIN), FLAG_LOCAL, NULL, FIELD_NONE),

    PLAIN("file_open", FILE_OPEN, File_open, HAS(COMM), FIELD_NAME),
    PLAIN("file_close", FILE_CLOSE, File_close, HAS(COMM), FIELD_NONE),
    PLAIN("file_set", FILE_SET, File_set_view, HAS(COMM), FIELD_NONE),
    PLAIN("file_control", FILE_CONTROL, File_get_size, HAS(COMM), FIELD_NONE),
    PLAIN("file_control_all", FILE_CONTROL_ALL, File_sync, HAS(COMM), FIELD_NONE),
    PLAIN("file_pointer", FILE_POINTER, File_get_position_shared, HAS(COMM), FIELD_NONE),
    PLAIN("file_pointer_all", FILE_POINTER_ALL, File_seek_shared, HAS(COMM), FIELD_NONE),
    FILE_ACCESS(read, READ),
    FILE_ACCESS(write, WRITE),
    FILE_ACCESS(read_all, READ_ALL),
    FILE_ACCESS(write_all, WRITE_ALL),
    {0}};
/* clang-format on */

const flag_word_t trace_flag_words[] = {{"exclusive", FLAG_EXCLUSIVE},
                                        {"nocheck", ASSERT_NOCHECK},
                                        {"nostore", ASSERT_NOSTORE},
                                        {"noput", ASSERT_NOPUT},
                                        {"noprecede", ASSERT_NOPRECEDE},
                                        {"nosucceed", ASSERT_NOSUCCEED},
                                        {"alloc_shared_noncontig", HINT_NONCONTIGUOUS},
                                        {"same_op", HINT_SAME_OP},
                                        {"acc_single_intrinsic", HINT_SINGLE_INTRINSIC},
                                        {"disable_shm_accumulate", HINT_NO_SHM_ACCUMULATE},
                                        {"by_host", FLAG_BY_HOST},
                                        {"stated", FLAG_STATED},
                                        {"wildcard", FLAG_WILDCARD},
                                        {"unchanged", FLAG_UNCHANGED},
                                        {"continued", FLAG_CONTINUED},
                                        {0}};

#define FIELD_WORDS(constant, name, key) {name, key},
static const char *const field_words[FIELD_END][2] = {{0}, TRACE_FIELDS(FIELD_WORDS)};

const char *field_name(field_t field)
{
    return field_words[field][0];
}

const char *field_key(field_t field)
{
    return field_words[field][1];
}

entry_t action_defaults(const action_t *action)
{
    entry_t entry = entry_of(action->kind);
    command_t *command = &entry.command;
    command->flags = action->implied;
    command->call = action->call;
    if (action->keys & HAS(OP))
        command->reduction = REDUCE_SUM;
    if (action->kind == COMMAND_COMPARE_AND_SWAP)
        command->reduction = REDUCE_REPLACE;
    if (action->kind == COMMAND_FLUSH)
        command->peer = ANY_PEER;
    if (action->kind == COMMAND_WIN_CREATE) {
        command->unit = 1;
        command->flavor = action->flavor;
    }
    return entry;
}

/* At most one action fits a command. */
static bool fits(const action_t *action, const command_t *command)
{
    const uint32_t implying = FLAG_SYNCHRONOUS | FLAG_BUFFERED | FLAG_MATCHED | FLAG_LOCAL;
    return action->kind == command->kind && action->implied == (command->flags & implying) &&
           !(action->keys & HAS(REQUEST)) == (command->request == NO_REQUEST) &&
           (action->kind != COMMAND_FLUSH || !action->arguments[0] == (command->peer == ANY_PEER)) &&
           (action->kind != COMMAND_WAIT || (action->call == CALL_Waitall) == (command->call == CALL_Waitall)) &&
           (action->kind != COMMAND_WIN_CREATE || (int)action->flavor == command->flavor);
}

const action_t *action_for(const command_t *command)
{
    for (const action_t *action = trace_actions; action->name; action++)
        if (fits(action, command))
            return action;
    return NULL;
}

char *action_usage(const action_t *action)
{
    GString *usage = g_string_new(action->name);
    for (const uint8_t *field = action->arguments; *field; field++)
        g_string_append_printf(usage, " %s", field_name(*field));
    for (field_t field = FIELD_NONE; field < FIELD_END; field++)
        if (action->keys & FIELD_BIT(field))
            g_string_append_printf(usage, " [%s=]", field_key(field));
    for (const flag_word_t *word = trace_flag_words; word->name; word++)
        if (action_flags(action) & ~FLAG_CONTINUED & word->flag)
            g_string_append_printf(usage, " [%s]", word->name);
    return g_string_free(usage, FALSE);
}

/* One rank's events. As in a measurement, an operation completes in the call that tells the program so. */
#include "engine/region.h"
#include "report/otf2/otf2.h"

typedef struct {
    uint64_t id;
    bool writes, complete_locally;
} access_t;

/* The operations on one window and target that are not yet complete, in order of issue. Those before `settled` are
 * complete locally. */
typedef struct {
    GArray *accesses;
    guint settled;
} backlog_t;

typedef struct {
    GHashTable *backlogs; /* by target */
    uint32_t exposure_group, access_group;
    int32_t flavor;
} window_state_t;

typedef struct {
    command_t start, outcome;
    uint64_t id, sent, received; /* the id is 0 unless it is pending */
} request_state_t;

/* A location is OTF2's word for a stream of events, which here is a rank's. */
typedef struct {
    export_t *exporter;
    int rank;
    OTF2_EvtWriter *writer;
    OTF2_AttributeList *attributes;
    GHashTable *windows, *requests;
    GHashTable *message_comms; /* of matched probes, by the message's number */
    uint64_t last_id;
    bool inside, in_call;
    OTF2_RegionRef call;
    simtime_t began, ended; /* of the current command */
} location_t;

/* OTF2_EvtWriter_NAME, at the current command's start or end. */
#define AT_START(name, ...) OTF2_EvtWriter_##name(location->writer, NULL, location->began, ##__VA_ARGS__)
#define AT_END(name, ...) OTF2_EvtWriter_##name(location->writer, NULL, location->ended, ##__VA_ARGS__)

static void *state_of(GHashTable *table, int32_t number, size_t size)
{
    void *state = g_hash_table_lookup(table, GINT_TO_POINTER(number));
    if (!state)
        g_hash_table_insert(table, GINT_TO_POINTER(number), state = g_malloc0(size));
    return state;
}

static void free_backlog(void *backlog)
{
    g_array_unref(((backlog_t *)backlog)->accesses);
    g_free(backlog);
}

static void free_window(void *window)
{
    g_hash_table_unref(((window_state_t *)window)->backlogs);
    g_free(window);
}

static window_state_t *window_of(const location_t *location, int32_t number)
{
    window_state_t *window = state_of(location->windows, number, sizeof *window);
    if (!window->backlogs)
        window->backlogs = g_hash_table_new_full(NULL, NULL, NULL, free_backlog);
    return window;
}

static request_state_t *open_request(location_t *location, const command_t *command)
{
    request_state_t *request = state_of(location->requests, command->request, sizeof *request);
    request->start = *command;
    request->id = location->inside ? ++location->last_id : 0;
    return request;
}

static void complete_locally(location_t *location, int32_t window, access_t *access)
{
    if (!access->complete_locally)
        AT_END(RmaOpCompleteNonBlocking, window, access->id);
    access->complete_locally = true;
}

static void complete_backlog(location_t *location, int32_t window, backlog_t *backlog, bool only_locally)
{
    for (guint i = only_locally ? backlog->settled : 0; i < backlog->accesses->len; i++) {
        access_t *access = &g_array_index(backlog->accesses, access_t, i);
        complete_locally(location, window, access);
        if (access->writes && !only_locally)
            AT_END(RmaOpCompleteRemote, window, access->id);
    }
    backlog->settled = backlog->accesses->len;
}

static void complete_accesses(location_t *location, int32_t window, int32_t target, bool only_locally)
{
    GHashTable *backlogs = window_of(location, window)->backlogs;
    void *backlog = g_hash_table_lookup(backlogs, GINT_TO_POINTER(target));
    if (backlog)
        complete_backlog(location, window, backlog, only_locally);
    if (backlog && !only_locally)
        g_hash_table_remove(backlogs, GINT_TO_POINTER(target));
    if (target != ANY_PEER)
        return;
    GHashTableIter iterator;
    for (g_hash_table_iter_init(&iterator, backlogs); g_hash_table_iter_next(&iterator, NULL, &backlog);)
        complete_backlog(location, window, backlog, only_locally);
    if (!only_locally)
        g_hash_table_remove_all(backlogs);
}

static OTF2_RmaAtomicType atomic_type(const command_t *command)
{
    if (command->kind == COMMAND_ACCUMULATE)
        return OTF2_RMA_ATOMIC_TYPE_ACCUMULATE;
    return command->kind == COMMAND_COMPARE_AND_SWAP ? OTF2_RMA_ATOMIC_TYPE_COMPARE_AND_SWAP
                                                     : OTF2_RMA_ATOMIC_TYPE_FETCH_AND_ACCUMULATE;
}

static void write_operation(location_t *location, const command_t *command)
{
    bool writes = command->kind != COMMAND_GET && command->reduction != REDUCE_NO_OP;
    access_t access = {command->request == NO_REQUEST ? ++location->last_id : open_request(location, command)->id,
                       writes, false};
    if (!location->inside)
        return;
    if (command->kind == COMMAND_PUT)
        AT_START(RmaPut, command->object, command->peer, command->bytes, access.id);
    else if (command->kind == COMMAND_GET)
        AT_START(RmaGet, command->object, command->peer, command->bytes, access.id);
    else
        AT_START(RmaAtomic, command->object, command->peer, atomic_type(command),
                 command->bytes * (writes + (command->kind == COMMAND_COMPARE_AND_SWAP)),
                 command_has(command->kind, TRAIT_FETCHES) ? command->bytes : 0, access.id);
    backlog_t *backlog = state_of(window_of(location, command->object)->backlogs, command->peer, sizeof *backlog);
    if (!backlog->accesses)
        backlog->accesses = g_array_new(FALSE, FALSE, sizeof access);
    g_array_append_val(backlog->accesses, access);
}

static int compare_accesses(const void *left, const void *right)
{
    const access_t *one = left, *other = right;
    return (one->id > other->id) - (one->id < other->id);
}

static void end_operation(location_t *location, const request_state_t *request)
{
    int32_t window = request->start.object;
    const backlog_t *backlog =
        g_hash_table_lookup(window_of(location, window)->backlogs, GINT_TO_POINTER(request->start.peer));
    guint index;
    if (backlog && g_array_binary_search(backlog->accesses, &(access_t){.id = request->id}, compare_accesses, &index))
        complete_locally(location, window, &g_array_index(backlog->accesses, access_t, index));
}

static OTF2_CollectiveOp collective_of(const command_t *command)
{
    static const OTF2_CollectiveOp operations[COMMAND_KIND_COUNT] = {
        [COMMAND_BARRIER] = OTF2_COLLECTIVE_OP_BARRIER,
        [COMMAND_BCAST] = OTF2_COLLECTIVE_OP_BCAST,
        [COMMAND_REDUCE] = OTF2_COLLECTIVE_OP_REDUCE,
        [COMMAND_ALLREDUCE] = OTF2_COLLECTIVE_OP_ALLREDUCE,
        [COMMAND_SCAN] = OTF2_COLLECTIVE_OP_SCAN,
        [COMMAND_EXSCAN] = OTF2_COLLECTIVE_OP_EXSCAN,
        [COMMAND_GATHER] = OTF2_COLLECTIVE_OP_GATHER,
        [COMMAND_SCATTER] = OTF2_COLLECTIVE_OP_SCATTER,
        [COMMAND_ALLTOALL] = OTF2_COLLECTIVE_OP_ALLTOALL,
        [COMMAND_ALLGATHER] = OTF2_COLLECTIVE_OP_ALLGATHER,
        [COMMAND_REDUCE_SCATTER] = OTF2_COLLECTIVE_OP_REDUCE_SCATTER,
        [COMMAND_EXCHANGE] = OTF2_COLLECTIVE_OP_ALLTOALLV,
        [COMMAND_COMM_DUP] = OTF2_COLLECTIVE_OP_CREATE_HANDLE,
        [COMMAND_COMM_SPLIT] = OTF2_COLLECTIVE_OP_CREATE_HANDLE};
    return operations[command->kind];
}

/* The bytes that the rank gives and takes. */
static void measure_collective(const location_t *location, const entry_t *entry, request_state_t *call)
{
    const command_t *command = &entry->command;
    size_t size, own = 0;
    const uint64_t *members = export_members(location->exporter, command->object, &size);
    bool is_root = command_has_root(command->kind) && members[command->root] == (uint64_t)location->rank;
    bool is_exchange = command->kind == COMMAND_EXCHANGE;
    uint64_t one = command->bytes, all = command->list_count ? 0 : one * size, given = 0;
    for (int64_t i = is_exchange; i < command->list_count; i += 1 + is_exchange) {
        all += entry->list[i];
        given += is_exchange && i / 2 < command->send_count ? entry->list[i] : 0;
        own = !is_exchange && members[i] == (uint64_t)location->rank ? (size_t)i : own;
    }
    one = command->list_count ? (uint64_t)entry->list[own] : one;
    const uint64_t sizes[COMMAND_KIND_COUNT][2] = {[COMMAND_BCAST] = {is_root * one, !is_root * one},
                                                   [COMMAND_REDUCE] = {one, is_root * one},
                                                   [COMMAND_ALLREDUCE] = {one, one},
                                                   [COMMAND_SCAN] = {one, one},
                                                   [COMMAND_EXSCAN] = {one, one},
                                                   [COMMAND_GATHER] = {one, is_root * all},
                                                   [COMMAND_SCATTER] = {is_root * all, one},
                                                   [COMMAND_ALLTOALL] = {all, all},
                                                   [COMMAND_ALLGATHER] = {one, all},
                                                   [COMMAND_REDUCE_SCATTER] = {all, one},
                                                   [COMMAND_EXCHANGE] = {given, all - given}};
    call->sent = sizes[command->kind][0];
    call->received = sizes[command->kind][1];
}

static uint32_t root_of(const command_t *command)
{
    return command_has_root(command->kind) ? (uint32_t)command->root : OTF2_COLLECTIVE_ROOT_NONE;
}

static void write_collective(location_t *location, const entry_t *entry)
{
    const command_t *command = &entry->command;
    request_state_t blocking, *call = command->request == NO_REQUEST ? &blocking : open_request(location, command);
    if (!location->inside)
        return;
    measure_collective(location, entry, call);
    if (call != &blocking) {
        AT_START(NonBlockingCollectiveRequest, call->id);
        return;
    }
    AT_START(MpiCollectiveBegin);
    AT_END(MpiCollectiveEnd, collective_of(command), command->object, root_of(command), call->sent, call->received);
}

static void write_message(location_t *location, command_t *command)
{
    void *number = GINT_TO_POINTER(command->message);
    if (command->kind == COMMAND_PROBE && (command->flags & FLAG_MATCHED))
        g_hash_table_insert(location->message_comms, number, GINT_TO_POINTER(command->object));
    else if (command->flags & FLAG_MATCHED)
        command->object = GPOINTER_TO_INT(g_hash_table_lookup(location->message_comms, number));
    uint64_t id = command->request == NO_REQUEST ? 0 : open_request(location, command)->id;
    if (!location->inside || command->kind == COMMAND_PROBE)
        return;
    if (command->kind == COMMAND_SEND && id)
        AT_START(MpiIsend, command->peer, command->object, command->tag, command->bytes, id);
    else if (command->kind == COMMAND_SEND)
        AT_START(MpiSend, command->peer, command->object, command->tag, command->bytes);
    else if (id)
        AT_START(MpiIrecvRequest, id);
    else
        AT_END(MpiRecv, command->peer, command->object, command->tag, command->bytes);
}

/* Commands do not tell how a file was opened. */
static void write_file(location_t *location, const command_t *command)
{
    if (command->kind == COMMAND_FILE_OPEN) {
        AT_END(IoCreateHandle, command->object, OTF2_IO_ACCESS_MODE_READ_WRITE, OTF2_IO_CREATION_FLAG_NONE,
               OTF2_IO_STATUS_FLAG_NONE);
        return;
    }
    if (command->kind == COMMAND_FILE_CLOSE) {
        AT_END(IoDestroyHandle, command->object);
        return;
    }
    bool blocks = command->request == NO_REQUEST;
    uint64_t id = blocks ? ++location->last_id : open_request(location, command)->id;
    if (!location->inside)
        return;
    AT_START(IoOperationBegin, command->object,
             command_has(command->kind, TRAIT_WRITES_FILE) ? OTF2_IO_OPERATION_MODE_WRITE : OTF2_IO_OPERATION_MODE_READ,
             (blocks ? 0 : OTF2_IO_OPERATION_FLAG_NON_BLOCKING) |
                 (command_has(command->kind, TRAIT_ALL_MEMBERS) ? OTF2_IO_OPERATION_FLAG_COLLECTIVE : 0),
             command->bytes, id);
    if (blocks)
        AT_END(IoOperationComplete, command->object, command->bytes, id);
    else
        AT_END(IoOperationIssued, command->object, id);
}

static void end_request(location_t *location, request_state_t *request)
{
    const command_t *start = &request->start, *outcome = &request->outcome;
    if (!request->id)
        return;
    if (command_is_operation(start->kind))
        end_operation(location, request);
    else if (command_family(start->kind) == FAMILY_FILE)
        AT_END(IoOperationComplete, start->object, start->bytes, request->id);
    else if (outcome->flags & FLAG_CANCELLED)
        AT_END(MpiRequestCancelled, request->id);
    else if (start->kind == COMMAND_SEND)
        AT_END(MpiIsendComplete, request->id);
    else if (start->kind == COMMAND_RECEIVE)
        AT_END(MpiIrecv, outcome->peer, start->object, outcome->tag, outcome->bytes, request->id);
    else
        AT_END(NonBlockingCollectiveComplete, collective_of(start), start->object, root_of(start), request->sent,
               request->received, request->id);
    request->id = 0;
}

static void write_window_life(location_t *location, const command_t *command)
{
    window_state_t *window = window_of(location, command->object);
    bool creates = command->kind == COMMAND_WIN_CREATE;
    window->flavor = creates ? command->flavor : window->flavor;
    bool allocates = window->flavor == WINDOW_ALLOCATE || window->flavor == WINDOW_SHARED;
    static const OTF2_CollectiveOp operations[2][2] = {
        {OTF2_COLLECTIVE_OP_DESTROY_HANDLE, OTF2_COLLECTIVE_OP_DESTROY_HANDLE_AND_DEALLOCATE},
        {OTF2_COLLECTIVE_OP_CREATE_HANDLE, OTF2_COLLECTIVE_OP_CREATE_HANDLE_AND_ALLOCATE}};
    AT_START(RmaCollectiveBegin);
    complete_accesses(location, command->object, ANY_PEER, false);
    if (creates)
        AT_END(RmaWinCreate, command->object);
    else
        AT_END(RmaWinDestroy, command->object);
    AT_END(RmaCollectiveEnd, operations[creates][allocates], OTF2_RMA_SYNC_LEVEL_PROCESS, command->object,
           OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    if (!creates)
        g_hash_table_remove(location->windows, GINT_TO_POINTER(command->object));
}

static void write_synchronization(location_t *location, const command_t *command)
{
    const OTF2_RmaSyncLevel both = OTF2_RMA_SYNC_LEVEL_PROCESS | OTF2_RMA_SYNC_LEVEL_MEMORY;
    command_kind_t kind = command->kind;
    window_state_t *window = window_of(location, command->object);
    int32_t target = command_uses(kind, USES_PEER) ? command->peer : ANY_PEER;
    uint32_t remote = target == ANY_PEER ? OTF2_UNDEFINED_UINT32 : (uint32_t)target;
    uint32_t *group =
        kind == COMMAND_POST || kind == COMMAND_WIN_WAIT ? &window->exposure_group : &window->access_group;
    bool opens_group = kind == COMMAND_POST || kind == COMMAND_START;
    if (opens_group)
        *group = export_group_reference(command->group);
    if (kind == COMMAND_FENCE && location->inside)
        AT_START(RmaCollectiveBegin);
    if (command_has(kind, TRAIT_COMPLETES))
        complete_accesses(location, command->object, target, command->flags & FLAG_LOCAL);
    if (!location->inside)
        return;
    if (kind == COMMAND_FENCE)
        AT_END(RmaCollectiveEnd, OTF2_COLLECTIVE_OP_BARRIER, both, command->object, OTF2_COLLECTIVE_ROOT_NONE, 0, 0);
    else if (!command_has(kind, TRAIT_PASSIVE))
        AT_END(RmaGroupSync, opens_group ? OTF2_RMA_SYNC_LEVEL_PROCESS : both, command->object, *group);
    else if (kind == COMMAND_LOCK || kind == COMMAND_LOCK_ALL)
        AT_START(RmaRequestLock, command->object, remote, 0,
                 command->flags & FLAG_EXCLUSIVE ? OTF2_LOCK_EXCLUSIVE : OTF2_LOCK_SHARED);
    else if (kind != COMMAND_FLUSH)
        AT_END(RmaReleaseLock, command->object, remote, 0);
}

static void leave_call(location_t *location)
{
    if (location->in_call)
        AT_END(Leave, location->call);
    location->in_call = false;
}

static void add_attribute(location_t *location, OTF2_AttributeRef attribute, const char *text)
{
    if (text)
        OTF2_AttributeList_AddStringRef(location->attributes, attribute, export_string(location->exporter, text));
}

static void describe_site(location_t *location, unsigned site)
{
    source_t *source = location->exporter->job->setup.source;
    const call_path_t *path = source_path(source, site);
    const frame_t *user = call_path_user(path);
    g_autoptr(GString) frames = path && path->count > 1 ? g_string_new(NULL) : NULL;
    for (int i = 0; frames && i < path->count; i++) {
        const frame_t *frame = &path->frames[i];
        g_string_append(frames, i ? " < " : "");
        if (frame->function && frame->source)
            g_string_append(g_string_append(frames, frame->function), " at ");
        g_string_append(frames, frame_place(frame));
    }
    add_attribute(location, SITE_ATTRIBUTE, source->site_name ? source->site_name(source, site) : NULL);
    add_attribute(location, FUNCTION_ATTRIBUTE, user ? user->function : NULL);
    add_attribute(location, PATH_ATTRIBUTE, frames ? frames->str : NULL);
}

static void enter_call(location_t *location, const entry_t *entry)
{
    const command_t *command = &entry->command;
    if (!(command->flags & FLAG_CONTINUED))
        leave_call(location);
    location->began = entry->began;
    location->ended = entry->began + entry->length;
    bool shows = location->inside || command->kind == COMMAND_WIN_CREATE || command->kind == COMMAND_WIN_FREE ||
                 command->kind == COMMAND_FILE_OPEN || command->kind == COMMAND_FILE_CLOSE;
    if (location->in_call || !shows || command->call == CALL_NONE)
        return;
    describe_site(location, command->site);
    location->call = catalog_number(&location->exporter->calls, &(call_t){command->call}, sizeof(call_t));
    location->in_call = true;
    OTF2_EvtWriter_Enter(location->writer, location->attributes, location->began, location->call);
}

static void complete_window(void *number, void *window G_GNUC_UNUSED, void *location)
{
    complete_accesses(location, GPOINTER_TO_INT(number), ANY_PEER, false);
}

static bool write_entry(void *context, entry_t *entry, GError **error G_GNUC_UNUSED)
{
    location_t *location = context;
    command_t *command = &entry->command;
    int kind = command->kind;
    if (kind == ENTRY_COMPLETION) {
        ((request_state_t *)state_of(location->requests, command->request, sizeof(request_state_t)))->outcome =
            *command;
        return true;
    }
    enter_call(location, entry);
    for (int64_t i = 0; kind == COMMAND_WAIT && !(command->flags & FLAG_ANY) && i < command->list_count; i++)
        end_request(location, state_of(location->requests, (int32_t)entry->list[i], sizeof(request_state_t)));
    if (command_family(kind) == FAMILY_MESSAGE)
        write_message(location, command);
    else if (command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_COMM_DUP || kind == COMMAND_COMM_SPLIT)
        write_collective(location, entry);
    else if (kind == COMMAND_WIN_CREATE || kind == COMMAND_WIN_FREE)
        write_window_life(location, command);
    else if (command_is_operation(kind))
        write_operation(location, command);
    else if (command_family(kind) == FAMILY_SYNCHRONIZATION)
        write_synchronization(location, command);
    else if (export_names_file(kind))
        write_file(location, command);
    else if (kind == COMMAND_FINALIZE)
        g_hash_table_foreach(location->windows, complete_window, location);
    if (location->inside ? region_closes(command) : region_opens(command)) {
        leave_call(location);
        location->inside = !location->inside;
        AT_END(MeasurementOnOff, location->inside ? OTF2_MEASUREMENT_ON : OTF2_MEASUREMENT_OFF);
    }
    return true;
}

bool otf2_write_events(export_t *exporter, int rank, OTF2_EvtWriter *writer, GError **error)
{
    location_t location = {.exporter = exporter,
                           .rank = rank,
                           .writer = writer,
                           .attributes = OTF2_AttributeList_New(),
                           .windows = g_hash_table_new_full(NULL, NULL, NULL, free_window),
                           .requests = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                           .message_comms = g_hash_table_new(NULL, NULL),
                           .inside = !exporter->opens_region};
    if (!location.inside)
        OTF2_EvtWriter_MeasurementOnOff(writer, NULL, 0, OTF2_MEASUREMENT_OFF);
    bool done = spool_visit(exporter->spool, rank, write_entry, &location, error);
    leave_call(&location);
    OTF2_AttributeList_Delete(location.attributes);
    g_hash_table_unref(location.windows);
    g_hash_table_unref(location.requests);
    g_hash_table_unref(location.message_comms);
    return done;
}

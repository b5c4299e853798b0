/* Waits and tests. Whatever the form, the engine hears one COMMAND_WAIT for the requests that a call returns. */
#include "rank/mpi/core/binding.h"
#include "rank/mpi/p2p/request.h"
#include "rank/runtime/heap.h"
#include "rank/runtime/runtime.h"

/* The list of the next COMMAND_WAIT. */
typedef struct wait_list {
    int64_t *ids;
    int64_t count, capacity;
} wait_list_t;

static void list_part(const request_t *part)
{
    if (!part || !part->in_engine)
        return;
    wait_list_t *listed = LIBRARY_PART(wait_list);
    if (listed->count == listed->capacity) {
        listed->capacity = 2 * listed->capacity + 16;
        listed->ids = heap_resize(listed->ids, listed->capacity, sizeof *listed->ids);
    }
    listed->ids[listed->count++] = handle_index(part->handle);
}

static void send_wait(uint32_t flags, bool awaited)
{
    wait_list_t *listed = LIBRARY_PART(wait_list);
    command_t command = runtime_command(COMMAND_WAIT);
    command.flags = flags;
    command.list_count = listed->count;
    listed->count = 0;
    if (command.list_count == 0)
        return;
    if (awaited)
        runtime_ask(&command, listed->ids, NULL);
    else
        runtime_post(&command, listed->ids, NULL);
}

/* NULL for a handle that is null or inactive. */
static request_t *active(request_handle_t handle)
{
    request_t *request = handle_find(HANDLE_REQUEST, handle);
    return request && !request->abandoned && request->state != REQUEST_INACTIVE ? request : NULL;
}

static int check_requests(int count, const request_handle_t requests[])
{
    request_t *request;
    if (count < 0)
        return fail(SIM_ERR_COUNT, "the count, %d, is negative", count);
    if (count > 0)
        REQUIRE_POINTER(requests);
    for (int i = 0; i < count; i++)
        if (requests[i] != HANDLE_NULL)
            TRY(request_get(requests[i], &request));
    return SIM_SUCCESS;
}

/* The engine cannot wait for a generalized request, a buffer's flush, or partitions that are not ready. */
static bool awaits_program(const request_t *request)
{
    return request && !request->in_engine && request->state == REQUEST_PENDING;
}

static void await_program(void)
{
    runtime_poll();
    runtime_yield();
}

static void wait_for_all(int count, const request_handle_t handles[])
{
    for (int i = 0; i < count; i++)
        while (awaits_program(active(handles[i])))
            await_program();
    for (int i = 0; i < count; i++) {
        const request_t *request = active(handles[i]);
        if (!request)
            continue;
        list_part(request);
        list_part(request->partner);
    }
    send_wait(0, true);
}

static bool all_complete(int count, const request_handle_t handles[])
{
    for (int i = 0; i < count; i++) {
        const request_t *request = active(handles[i]);
        if (request && !request_is_complete(request))
            return false;
    }
    return true;
}

static bool test_all(int count, const request_handle_t handles[])
{
    runtime_catch_up();
    if (!all_complete(count, handles))
        runtime_poll();
    return all_complete(count, handles);
}

/* Writes the indices of up to `limit` complete requests. Returns how many, or MPI_UNDEFINED if none is active. */
static int find_complete(int count, const request_handle_t handles[], int limit, int indices[])
{
    int found = 0;
    bool any_active = false;
    for (int i = 0; i < count && found < limit; i++) {
        const request_t *request = active(handles[i]);
        any_active = any_active || request;
        if (request && request_is_complete(request))
            indices[found++] = i;
    }
    return any_active ? found : SIM_UNDEFINED;
}

static void wait_for_any(int count, const request_handle_t handles[])
{
    for (int i = 0; i < count; i++) {
        const request_t *request = active(handles[i]);
        if (awaits_program(request)) {
            LIBRARY_PART(wait_list)->count = 0;
            await_program();
            return;
        }
        if (request)
            list_part(request->state == REQUEST_PENDING ? request : request->partner);
    }
    send_wait(FLAG_ANY, true);
}

/* As find_complete, after a poll if there is nothing to find. */
static int test_some(int count, const request_handle_t handles[], int limit, int indices[])
{
    runtime_catch_up();
    int found = find_complete(count, handles, limit, indices);
    if (found != 0)
        return found;
    runtime_poll();
    return find_complete(count, handles, limit, indices);
}

/* As find_complete, after a poll or a wait if there is nothing to find. */
static int choose(int count, const request_handle_t handles[], bool blocking, int limit, int indices[])
{
    if (blocking)
        runtime_catch_up();
    int found = (blocking ? find_complete : test_some)(count, handles, limit, indices);
    while (blocking && found == 0) {
        wait_for_any(count, handles);
        found = find_complete(count, handles, limit, indices);
    }
    for (int i = 0; i < found; i++) {
        const request_t *request = active(handles[indices[i]]);
        list_part(request);
        list_part(request->partner);
    }
    send_wait(0, false);
    return found;
}

static int empty_status(status_t *status)
{
    status_fill(status, SIM_ANY_SOURCE, SIM_ANY_TAG, 0, false);
    status_set_error(status, SIM_SUCCESS);
    return SIM_SUCCESS;
}

static int collect(request_handle_t *handle, status_t *status)
{
    request_t *request = active(*handle);
    return request ? request_collect(request, handle, status) : empty_status(status);
}

/* Collects the requests with those indices, or the first `count` if there are no indices. */
static int collect_several(int count, request_handle_t handles[], const int indices[], status_t statuses[])
{
    int outcome = SIM_SUCCESS;
    for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i;
        status_t *status = statuses == SIM_STATUS_IGNORE ? SIM_STATUS_IGNORE : &statuses[i];
        int error = collect(&handles[index], status);
        status_set_error(status, error);
        if (error && !outcome) {
            char text[MAX_ERROR_TEXT];
            error_describe(error, text);
            outcome = fail(SIM_ERR_IN_STATUS, "request %d failed with %s", index, text);
        }
    }
    return outcome;
}

void request_await(const request_t *request)
{
    wait_for_all(1, &(request_handle_t){request->handle});
}

int request_wait(request_t *request, status_t *status)
{
    request_handle_t handle = request->handle;
    wait_for_all(1, &handle);
    return request_collect(request, &handle, status);
}

int impl_Wait(request_handle_t *request, status_t *status)
{
    TRY(check_requests(1, request));
    REQUIRE_POINTER(status);
    wait_for_all(1, request);
    return collect(request, status);
}

int impl_Test(request_handle_t *request, int *flag, status_t *status)
{
    int index;
    return impl_Testany(1, request, &index, flag, status);
}

int impl_Request_get_status(request_handle_t handle, int *flag, status_t *status)
{
    TRY(check_requests(1, &handle));
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(status);
    *flag = test_all(1, &handle);
    if (!*flag)
        return SIM_SUCCESS;
    request_t *request = active(handle);
    return request ? request_report(request, status) : empty_status(status);
}

/* As collect_several, but the requests stay as they are. */
static int report_several(int count, const request_handle_t handles[], const int indices[], status_t statuses[])
{
    int outcome = SIM_SUCCESS;
    for (int i = 0; i < count; i++) {
        request_t *request = active(handles[indices ? indices[i] : i]);
        status_t *status = statuses == SIM_STATUS_IGNORE ? SIM_STATUS_IGNORE : &statuses[i];
        int error = request ? request_report(request, status) : empty_status(status);
        status_set_error(status, error);
        if (error && !outcome)
            outcome = fail(SIM_ERR_IN_STATUS, "request %d has failed", indices ? indices[i] : i);
    }
    return outcome;
}

int impl_Request_get_status_all(int count, const request_handle_t handles[], int *flag, status_t statuses[])
{
    TRY(check_requests(count, handles));
    REQUIRE_POINTER(flag);
    if (count > 0)
        REQUIRE_POINTER(statuses);
    *flag = test_all(count, handles);
    return *flag ? report_several(count, handles, NULL, statuses) : SIM_SUCCESS;
}

int impl_Request_get_status_any(int count, const request_handle_t handles[], int *index, int *flag, status_t *status)
{
    TRY(check_requests(count, handles));
    REQUIRE_POINTER(index);
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(status);
    *index = SIM_UNDEFINED;
    int found = test_some(count, handles, 1, index);
    *flag = found != 0;
    if (found == SIM_UNDEFINED)
        return empty_status(status);
    return found ? request_report(active(handles[*index]), status) : SIM_SUCCESS;
}

int impl_Request_get_status_some(int count, const request_handle_t handles[], int *outcount, int indices[],
                                 status_t statuses[])
{
    TRY(check_requests(count, handles));
    REQUIRE_POINTER(outcount);
    if (count > 0) {
        REQUIRE_POINTER(indices);
        REQUIRE_POINTER(statuses);
    }
    *outcount = test_some(count, handles, count, indices);
    return *outcount > 0 ? report_several(*outcount, handles, indices, statuses) : SIM_SUCCESS;
}

int impl_Waitall(int count, request_handle_t requests[], status_t statuses[])
{
    TRY(check_requests(count, requests));
    if (count > 0)
        REQUIRE_POINTER(statuses);
    wait_for_all(count, requests);
    return collect_several(count, requests, NULL, statuses);
}

int impl_Testall(int count, request_handle_t requests[], int *flag, status_t statuses[])
{
    TRY(check_requests(count, requests));
    REQUIRE_POINTER(flag);
    *flag = test_all(count, requests);
    return *flag ? impl_Waitall(count, requests, statuses) : SIM_SUCCESS;
}

static int complete_any(int count, request_handle_t requests[], bool blocking, int *index, int *flag, status_t *status)
{
    TRY(check_requests(count, requests));
    REQUIRE_POINTER(index);
    REQUIRE_POINTER(flag);
    REQUIRE_POINTER(status);
    *index = SIM_UNDEFINED;
    int found = choose(count, requests, blocking, 1, index);
    *flag = found != 0;
    if (found == SIM_UNDEFINED)
        return empty_status(status);
    return found ? collect(&requests[*index], status) : SIM_SUCCESS;
}

int impl_Waitany(int count, request_handle_t requests[], int *index, status_t *status)
{
    int flag;
    return complete_any(count, requests, true, index, &flag, status);
}

int impl_Testany(int count, request_handle_t requests[], int *index, int *flag, status_t *status)
{
    return complete_any(count, requests, false, index, flag, status);
}

static int complete_some(int count, request_handle_t requests[], bool blocking, int *outcount, int indices[],
                         status_t statuses[])
{
    TRY(check_requests(count, requests));
    REQUIRE_POINTER(outcount);
    if (count > 0) {
        REQUIRE_POINTER(indices);
        REQUIRE_POINTER(statuses);
    }
    *outcount = choose(count, requests, blocking, count, indices);
    return *outcount > 0 ? collect_several(*outcount, requests, indices, statuses) : SIM_SUCCESS;
}

int impl_Waitsome(int count, request_handle_t requests[], int *outcount, int indices[], status_t statuses[])
{
    return complete_some(count, requests, true, outcount, indices, statuses);
}

int impl_Testsome(int count, request_handle_t requests[], int *outcount, int indices[], status_t statuses[])
{
    return complete_some(count, requests, false, outcount, indices, statuses);
}

#include "platform/placement.h"

#include "base/lines.h"
#include "platform/hostfile.h"

/* Room for consecutive ranks on one host. */
typedef struct {
    int host;
    int ranks;        /* 0 until it is known */
    bool is_one_rank; /* if it is not known and --ppn does not say, instead of one for each core */
} slot_t;

typedef struct {
    const host_t *hosts;
    int host_count;
    directory_t *directory;
    GArray *slots;
} booking_t;

static bool add_slot(void *context, const char *name, int ranks, GError **error)
{
    const booking_t *booking = context;
    int host = directory_find(booking->directory, name);
    if (host < 0)
        return refuse(error,
                      "the platform has no host '%s', only '%s' to '%s'; `rmasim platform import` makes one with a "
                      "cluster's own names",
                      name, booking->hosts[0].name, booking->hosts[booking->host_count - 1].name);
    g_array_append_vals(booking->slots, &(slot_t){.host = host, .ranks = ranks}, 1);
    return true;
}

static bool read_hostfile(const char *path, const host_t *hosts, int host_count, GArray *slots, GError **error)
{
    g_autoptr(lines_t) lines = lines_open(path, error);
    if (!lines)
        return false;
    g_autoptr(directory_t) directory = directory_new();
    for (int i = 0; i < host_count; i++)
        directory_add(directory, hosts[i].name, i);

    hostfile_t file = {
        .hosts = directory, .visit = add_slot, .context = &(booking_t){hosts, host_count, directory, slots}};
    GError *fault = NULL;
    for (char *line; (line = lines_next(lines, &fault));)
        if (!hostfile_read_line(&file, line, error))
            return lines_locate(lines, error);
    if (fault) {
        g_propagate_error(error, fault);
        return false;
    }
    /* A bare line is one rank, as in smpirun and Hydra, but Open MPI gives a host that comes once its cores. */
    g_autofree int *entries = g_new0(int, host_count);
    slot_t *all = (slot_t *)slots->data;
    for (guint i = 0; i < slots->len; i++)
        entries[all[i].host]++;
    for (guint i = 0; i < slots->len; i++)
        all[i].is_one_rank = !file.is_of_open_mpi || entries[all[i].host] > 1;
    return slots->len > 0 || refuse(error, "%s: the file names no host", path);
}

static void shuffle(slot_t *slots, int count, guint32 seed)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (int i = count - 1; i > 0; i--) {
        int other = g_rand_int_range(random, 0, i + 1);
        slot_t slot = slots[i];
        slots[i] = slots[other];
        slots[other] = slot;
    }
}

/* Deals ranks in turn to the slots that block order would fill. Returns the next rank. */
static int deal(const slot_t *slots, int count, int *host_of, int rank, int ranks)
{
    int open = 0;
    for (gint64 room = 0; open < count && room < ranks - rank; open++)
        room += slots[open].ranks;
    g_autofree slot_t *left = g_memdup2(slots, open * sizeof *slots);
    while (open > 0 && rank < ranks) {
        int kept = 0;
        for (int i = 0; i < open && rank < ranks; i++) {
            host_of[rank++] = left[i].host;
            if (--left[i].ranks > 0)
                left[kept++] = left[i];
        }
        open = kept;
    }
    return rank;
}

static int fill(const slot_t *slots, int count, int *host_of, int rank, int ranks)
{
    for (int i = 0; i < count && rank < ranks; i++)
        for (int taken = 0; taken < slots[i].ranks && rank < ranks; taken++)
            host_of[rank++] = slots[i].host;
    return rank;
}

int *placement_make(const placement_request_t *request, const host_t *hosts, int host_count, GError **error)
{
    return placement_make_beside(request, hosts, host_count, NULL, 0, error);
}

static bool find_slots(const placement_request_t *request, const host_t *hosts, int host_count, const bool *is_taken,
                       GArray *slots, GError **error)
{
    if (request->hostfile)
        return read_hostfile(request->hostfile, hosts, host_count, slots, error);
    for (int i = 0; i < host_count; i++)
        if (!is_taken[i])
            g_array_append_vals(slots, &(slot_t){.host = i}, 1);
    return slots->len > 0 || refuse(error, "no host is left for a second job");
}

int *placement_make_beside(const placement_request_t *request, const host_t *hosts, int host_count, const int *taken,
                           int taken_count, GError **error)
{
    g_autofree bool *is_taken = g_new0(bool, host_count);
    for (int i = 0; i < taken_count; i++)
        is_taken[taken[i]] = true;
    g_autoptr(GArray) array = g_array_new(FALSE, FALSE, sizeof(slot_t));
    if (!find_slots(request, hosts, host_count, is_taken, array, error))
        return NULL;

    slot_t *slots = &g_array_index(array, slot_t, 0);
    int count = (int)array->len;
    for (int i = 0; i < count; i++) {
        int usual = slots[i].is_one_rank ? 1 : hosts[slots[i].host].cores;
        if (slots[i].ranks == 0)
            slots[i].ranks = request->ranks_per_host ? request->ranks_per_host : usual;
    }
    if (request->order == PLACEMENT_RANDOM)
        shuffle(slots, count, request->seed);

    g_autofree int *host_of = g_new(int, MAX(request->ranks, 1));
    for (int rank = 0; rank < request->ranks;)
        rank = (request->order == PLACEMENT_ROUND_ROBIN ? deal : fill)(slots, count, host_of, rank, request->ranks);
    for (int rank = 0; rank < request->ranks; rank++) {
        if (is_taken[host_of[rank]]) {
            (void)refuse(error, "%s: both jobs would run on '%s', and each needs hosts of its own", request->hostfile,
                         hosts[host_of[rank]].name);
            return NULL;
        }
    }
    return g_steal_pointer(&host_of);
}

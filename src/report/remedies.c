#include "report/remedies.h"

#include "report/assumptions.h"

enum { FEW_WORDS_BYTES = 64, SMALL_OPERATION_BYTES = 4096, SMALL_ACCESS_BYTES = 1 << 20 };

static const char *for_imbalance(wait_t cause)
{
    switch (cause) {
    case WAIT_FENCE:
        return "Balance the work that comes before it, or synchronize only neighbors, with post and start.";
    case WAIT_LATE_POST:
        return "Balance the work, or call MPI_Win_post earlier at the target, before it computes.";
    case WAIT_LATE_COMPLETE:
        return "Balance the work, call MPI_Win_complete earlier at the origin, or compute before the wait.";
    case WAIT_LATE_SENDER:
        return "Balance the work, or send earlier, before computing.";
    case WAIT_LATE_RECEIVER:
        return "Balance the work, or start the receive earlier, before computing.";
    case WAIT_POLLING:
    case WAIT_FINALIZE:
        return "Balance the work among the ranks.";
    default:
        return "Balance the work that comes before it.";
    }
}

static const char *for_lateness(wait_t cause, const root_t *root)
{
    switch (root->kind) {
    case ROOT_RANK:
    case ROOT_WORK:
        return for_imbalance(cause);
    case ROOT_SLOW_HOST:
        return !root->other_hosts  ? "Leave that host out, or give its ranks less work."
               : root->faster_host ? "Give the ranks of those hosts less work."
                                   : "Leave those hosts out, or give their ranks less work.";
    case ROOT_CROWDED_HOST:
        return "Put no more ranks on a host than it has cores.";
    case ROOT_MESSAGES:
    case ROOT_SOFTWARE:
        return "Spread the communication more evenly over the ranks.";
    default:
        return NULL;
    }
}

/* What the program does with a window, or with all if it is NULL. */
typedef struct {
    bool locks_exclusively, gets, puts;
    double operations, bytes;
} habits_t;

static habits_t habits_of(const window_group_t *window, const tally_t *tally)
{
    habits_t habits = {0};
    const GPtrArray *sites = ledger_sites(tally->ledger);
    for (guint i = 0; i < sites->len; i++) {
        const site_t *site = sites->pdata[i];
        if (window && site->window != window)
            continue;
        habits.locks_exclusively |= site->locks_exclusively;
        habits.gets |= site->kind == COMMAND_GET && site->operations;
        habits.puts |= site->kind == COMMAND_PUT && site->operations;
        habits.operations += (double)site->operations;
        habits.bytes += site->operations ? site->bytes : 0;
    }
    return habits;
}

static const char *for_lock(const cost_t *cost, const habits_t *habits, const profile_t *profile)
{
    if (habits->locks_exclusively && !command_has(cost->site->kind, TRAIT_ACCUMULATES)) {
        if (!habits->gets && !habits->puts)
            return "Hold the lock for less time. Accumulates that need not happen together can do with a shared lock.";
        if (habits->bytes <= FEW_WORDS_BYTES * habits->operations)
            return "Hold the lock for less time, or replace it with atomics such as MPI_Fetch_and_op.";
        return habits->gets ? "Hold the lock for less time, share it among readers, or spread the data over more ranks."
                            : "Hold the lock for less time, or spread the data over more ranks.";
    }
    if (profile->accumulate_fallback == FALLBACK_ORIGIN && profile->accumulate_nic_needs == NIC_NEEDS_HINT &&
        command_has(cost->site->kind, TRAIT_ONE_ELEMENT))
        return "This library locks the target for each atomic: try the window hint acc_single_intrinsic.";
    return "This library takes a lock for such an accumulate or atomic: make fewer, or spread them over more targets.";
}

static const char *for_transfer(const cost_t *cost, const habits_t *habits)
{
    command_kind_t kind = cost->site->kind;
    if (habits->bytes > habits->operations * SMALL_OPERATION_BYTES)
        return NULL;
    if (kind == COMMAND_FLUSH)
        return "Start more operations, or compute, before each flush, so that the round trips overlap.";
    return (kind == COMMAND_LOCK || kind == COMMAND_UNLOCK) && !habits->locks_exclusively
               ? "These locks are all shared: call MPI_Win_lock_all once, and flush instead."
               : NULL;
}

static const char *for_storage(const file_tally_t *files)
{
    double count = (double)(files->reads.count + files->writes.count);
    if (count == 0)
        return NULL;
    return files->reads.bytes + files->writes.bytes < count * SMALL_ACCESS_BYTES
               ? "Make fewer and larger accesses, or compute between a non-blocking one and its wait."
               : "Read and write less, or compute between a non-blocking access and its wait.";
}

static const char *for_slow_link(const root_t *root, const profile_t *profile)
{
    bool can_avoid = profile->net_routing == ROUTING_STATIC;
    /* A cable has two ways. */
    if (root->slow_links > 2)
        return root->slow_link.host ? "Mend those links, or leave their hosts out."
               : can_avoid          ? "Mend those links, or place the ranks so that fewer messages cross them."
                                    : "Mend those links.";
    return root->slow_link.host ? "Mend that link, or leave its host out."
           : can_avoid          ? "Mend that link, or place the ranks so that fewer messages cross it."
                                : "Mend that link.";
}

static const char *for_part(const cost_t *cost, const tally_t *tally)
{
    const site_t *site = cost->site;
    habits_t habits = habits_of(site->window, tally);
    bool may_be_in_loop = site->kind == COMMAND_FLUSH || site->kind == COMMAND_GET ||
                          site->kind == COMMAND_GET_ACCUMULATE || command_has(site->kind, TRAIT_ONE_ELEMENT);
    if (may_be_in_loop && job_waits_by_fetching(tally->job) && cost->part != PART_COMPUTATION &&
        cost->part != PART_WAITS + WAIT_PROGRESS)
        return "Most operations fetch a word until it changes: see why its writer is late.";
    switch (cost->part) {
    case PART_SOFTWARE:
        return (double)site->operations > tally_ranks_inside(tally) &&
                       site->bytes < (double)site->operations * SMALL_OPERATION_BYTES &&
                       !command_has(site->kind, TRAIT_ONE_ELEMENT)
                   ? "Combine small operations into fewer, larger ones."
                   : NULL;
    case PART_TRANSFER:
        return for_transfer(cost, &habits);
    case PART_WAITS + WAIT_LOCK:
        return for_lock(cost, &habits, tally->job->profile);
    case PART_WAITS + WAIT_PROGRESS:
        if (site->kind == COMMAND_FENCE)
            return for_imbalance(WAIT_FENCE);
        return "Call MPI more often at the target, or try a progress thread: --set progress.mode=thread.";
    case PART_WAITS + WAIT_TARGET_BUSY:
        return "Spread the requests over more targets, or combine them into fewer.";
    case PART_WAITS + WAIT_QUEUEING:
        return "Send less, or spread it over more targets and time.";
    case PART_WAITS + WAIT_MEMORY:
        return "Let fewer ranks of a host work on the same words or copy at the same time, or put fewer ranks on a "
               "host.";
    case PART_WAITS + WAIT_STORAGE:
        return for_storage(&tally->files);
    default:
        return NULL;
    }
}

char *remedy_of_cost(const cost_t *cost, const root_t *root, const tally_t *tally)
{
    if (cost->may_be_noise)
        return g_strdup(assumptions_cure(tally));
    if (cost->is_root && root->kind == ROOT_SLOW_LINK)
        return g_strdup(for_slow_link(root, tally->job->profile));
    if ((cost->part == PART_COMPUTATION && root->stands_out) ||
        (cost->is_root && root_is_host(root) && !part_is_lateness(cost->part)))
        return g_strdup(for_lateness(WAIT_FINALIZE, root));
    if (!part_is_lateness(cost->part))
        return g_strdup(for_part(cost, tally));
    wait_t cause = cost->part - PART_WAITS;
    const char *remedy = for_lateness(cause, root);
    if (tally->regions || (cause != WAIT_WINDOW_CREATE && cause != WAIT_WINDOW_FREE && cause != WAIT_FINALIZE))
        return g_strdup(remedy);
    return g_strconcat(remedy ? remedy : "", remedy ? " " : "",
                       "To leave this out, mark the part that you time with MPI_Pcontrol.", NULL);
}

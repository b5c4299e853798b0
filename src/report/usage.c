#include "report/usage.h"

/* The network's counters only rise. So a start subtracts them from the sums, and a stop adds them. */
static void add_counters(usage_t *usage, int sign)
{
    const job_t *job = usage->job;
    int count;
    g_autofree link_usage_t *links = network_link_usage(job->setup.network, &count);
    if (count && (guint)links[count - 1].number >= usage->links->len)
        g_array_set_size(usage->links, links[count - 1].number + 1);
    for (int i = 0; i < count; i++) {
        link_usage_t *link = &links[i];
        link_usage_t *sum = &g_array_index(usage->links, link_usage_t, link->number);
        link->bytes = sum->bytes + sign * link->bytes;
        link->busy = sum->busy + sign * link->busy;
        link->background_bytes = sum->background_bytes + sign * link->background_bytes;
        link->background_busy = sum->background_busy + sign * link->background_busy;
        *sum = *link;
    }
    for (guint i = 0; i < usage->nics->len; i++) {
        host_usage_t *host = &g_array_index(usage->nics, host_usage_t, i);
        nic_usage_t *sum = &host->usage, nic = network_nic_usage(job->setup.network, host->host);
        sum->messages += sign * nic.messages;
        sum->bytes_sent += sign * nic.bytes_sent;
        sum->bytes_received += sign * nic.bytes_received;
        sum->atomics += sign * nic.atomics;
        sum->busy += sign * nic.busy;
        sum->atomics_busy += sign * nic.atomics_busy;
        sum->queued += sign * nic.queued;
    }
    usage->messages += sign * job->messages;
    usage->message_bytes += sign * job->message_bytes;
}

usage_t *usage_new(const job_t *job)
{
    usage_t *usage = g_new(usage_t, 1);
    *usage = (usage_t){.job = job,
                       .links = g_array_new(FALSE, TRUE, sizeof(link_usage_t)),
                       .nics = g_array_new(FALSE, FALSE, sizeof(host_usage_t))};
    int host_count;
    topology_hosts(job->setup.topology, &host_count);
    g_autofree bool *used = g_new0(bool, host_count);
    for (int rank = 0; rank < job->setup.ranks; rank++)
        used[job->setup.host_of[rank]] = true;
    for (int host = 0; host < host_count; host++)
        if (used[host])
            g_array_append_vals(usage->nics, &(host_usage_t){.host = host}, 1);
    usage_run(usage, true);
    return usage;
}

void usage_free(usage_t *usage)
{
    g_array_unref(usage->links);
    g_array_unref(usage->nics);
    g_free(usage);
}

void usage_run(usage_t *usage, bool running)
{
    if (usage->running == running)
        return;
    usage->time = usage_clock(usage);
    usage->since = usage->job->events->now;
    usage->running = running;
    add_counters(usage, running ? -1 : 1);
}

static int falling(int64_t left, int64_t right)
{
    return (left < right) - (left > right);
}

static int compare_links(const void *left, const void *right)
{
    const link_usage_t *a = left, *b = right;
    return falling(a->busy + a->background_busy, b->busy + b->background_busy);
}

static int compare_nics(const void *left, const void *right)
{
    const nic_usage_t *a = &((const host_usage_t *)left)->usage, *b = &((const host_usage_t *)right)->usage;
    int order = falling(MAX(a->busy, a->atomics_busy), MAX(b->busy, b->atomics_busy));
    return order ? order : falling(a->bytes_sent + a->bytes_received, b->bytes_sent + b->bytes_received);
}

void usage_finish(usage_t *usage, simtime_t end)
{
    simtime_t overrun = usage->running ? usage->job->events->now - end : 0;
    usage_run(usage, false);
    usage->time -= overrun;

    link_usage_t *links = (link_usage_t *)usage->links->data;
    guint used = 0;
    for (guint i = 0; i < usage->links->len; i++) {
        usage->shared_links += link_is_shared(&links[i]);
        if (links[i].bytes > 0 || links[i].background_bytes > 0)
            links[used++] = links[i];
    }
    g_array_sort(g_array_set_size(usage->links, used), compare_links);
    g_array_sort(usage->nics, compare_nics);
}

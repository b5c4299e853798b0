/* A network to send transfers over, for unit tests. */
#ifndef RMASIM_TESTS_TRANSFERS_H
#define RMASIM_TESTS_TRANSFERS_H

#include "network/network.h"
#include "platform/generate.h"

#include "files.h"
#include "unit.h"

#define US SIMTIME_US
#define NS SIMTIME_NS
#define MIB (INT64_C(1) << 20)
#define BYTE INT64_C(80) /* at 100 Gbps */

#define CLUSTER(attributes) "<cluster id='c' prefix='n' speed='1Gf' bw='100Gbps' " attributes "/>"
#define STAR CLUSTER("radical='0-15' lat='0.5us'")
#define TWO_HOSTS "<zone id='z' routing='Full'><host id='a' speed='1Gf'/><host id='b' speed='1Gf'/>"

typedef struct {
    transfer_t transfer;
    simtime_t sent, arrived;
    int position; /* among all arrivals */
} message_t;

static topology_t *topology;
static events_t *events;
static network_t *network;
static network_config_t config;
static GPtrArray *messages;
static int arrivals;

static inline void load_file(int model, const char *path)
{
    GError *error = NULL;
    g_clear_pointer(&network, network_free);
    topology_free(topology);
    topology = topology_load(path, &error);
    ck_assert_msg(topology, "%s", error->message);
    config = (network_config_t){.model = model,
                                .changes = {.latency_scale = 1, .bandwidth_scale = 1, .nics = 1, .rails = 1},
                                .packet_bytes = 4096,
                                .window_bytes = 65536,
                                .local_latency = 200 * NS,
                                .local_bandwidth = 1e10};
}

static inline void load_text(int model, const char *xml)
{
    load_file(model, scratch_write("platform.xml", xml, -1));
}

static inline void load(int model, const char *body)
{
    g_autofree char *xml = g_strconcat("<platform version='4.1'>", body, "</platform>", NULL);
    load_text(model, xml);
}

/* With 100 Gbps and 300 ns for every cable. */
static inline GString *generate(blueprint_t blueprint)
{
    blueprint.cores = 1;
    blueprint.speed = 1e9;
    blueprint.bandwidth = 12.5e9;
    blueprint.latency = 300e-9;
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    GString *xml = generate_platform(&blueprint, notes, NULL);
    ck_assert_ptr_nonnull(xml);
    return xml;
}

static inline void load_generated(int model, blueprint_t blueprint)
{
    g_autoptr(GString) xml = generate(blueprint);
    load_text(model, xml->str);
}

/* Makes a fresh network, with so many endpoints on each host. */
static inline void open_network(int per_host)
{
    network_free(network);
    events_free(events);
    g_clear_pointer(&messages, g_ptr_array_unref);
    int hosts;
    topology_hosts(topology, &hosts);
    g_autofree int *host_of = g_new(int, hosts *per_host);
    for (int i = 0; i < hosts * per_host; i++)
        host_of[i] = i / per_host;
    events = events_new();
    messages = g_ptr_array_new_with_free_func(g_free);
    arrivals = 0;
    GError *error = NULL;
    network = network_new(topology, &config, events, host_of, hosts * per_host, &error);
    ck_assert_msg(network, "%s", error->message);
}

static inline void on_sent(transfer_t *transfer)
{
    ((message_t *)transfer)->sent = events->now;
}

static inline void on_arrival(transfer_t *transfer)
{
    message_t *message = (message_t *)transfer;
    message->arrived = message->sent < 0 ? -1 : events->now;
    message->position = arrivals++;
}

static inline void send_now(void *message)
{
    network_send(network, message);
}

static inline message_t *send_at(simtime_t time, int source, int destination, int64_t bytes)
{
    message_t *message = g_new(message_t, 1);
    *message =
        (message_t){{.ends = {NULL, source, destination}, .bytes = bytes, .on_sent = on_sent, .on_arrival = on_arrival},
                    -1,
                    -1,
                    -1};
    g_ptr_array_add(messages, message);
    events_schedule(events, time, send_now, message);
    return message;
}

static inline message_t *send(int source, int destination, int64_t bytes)
{
    return send_at(events->now, source, destination, bytes);
}

/* Returns the time of the last arrival. */
static inline simtime_t run(void)
{
    ck_assert(network_run(network, NULL));
    simtime_t last = 0;
    for (guint i = 0; i < messages->len; i++) {
        const message_t *message = messages->pdata[i];
        if (message->arrived < 0)
            ck_abort_msg("message %u did not leave and then arrive", i);
        last = MAX(last, message->arrived);
    }
    return last;
}

static inline simtime_t time_alone(int source, int destination, int64_t bytes)
{
    simtime_t start = events->now;
    send(source, destination, bytes);
    return run() - start;
}

#define assert_near(actual, expected, percent) \
    ck_assert_double_eq_tol((double)(actual), (double)(expected), (double)(expected) * (percent) / 100)

#endif

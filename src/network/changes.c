#include "network/changes.h"

#include "base/units.h"

#include <fnmatch.h>
#include <string.h>

typedef enum { SCOPE_HOST, SCOPE_LINK, SCOPE_TIER } scope_t;
typedef enum { BANDWIDTH, LATENCY, SPEED, NICS, HARDWARE } quantity_t;

static const char *const scopes[] = {[SCOPE_HOST] = "host.", [SCOPE_LINK] = "link.", [SCOPE_TIER] = "tier."};

typedef struct {
    const char *name;
    quantity_t quantity;
    bool is_scale;
    unit_kind_t unit;
    double least, most;
} property_t;

static const property_t properties[] = {
    {"bandwidth", BANDWIDTH, false, UNIT_BANDWIDTH, 1, 1e18},
    {"bandwidth-scale", BANDWIDTH, true, UNIT_NONE, 1e-9, 1e9},
    {"latency", LATENCY, false, UNIT_TIME, 0, 86400},
    {"latency-scale", LATENCY, true, UNIT_NONE, 0, 1e9},
    {"speed", SPEED, false, UNIT_SPEED, 1, 1e18},
    {"speed-scale", SPEED, true, UNIT_NONE, 1e-9, 1e9},
    {"nics", NICS, false, UNIT_NONE, 1, CHANGES_MAX_NICS},
};

/* It stands for any of platform/hardware.h. */
static const property_t hardware_property = {.quantity = HARDWARE};

typedef struct {
    scope_t scope;
    char *name;
    int tier;
    const property_t *property;
    double value;
    hardware_t hardware;
} change_t;

struct changes {
    topology_t *topology;
    changes_request_t request;
    GArray *list;
};

/* What the changes so far make of one quantity. */
typedef struct {
    double value, scale;
    bool is_replaced;
} outcome_t;

static void apply(const change_t *change, outcome_t *outcome)
{
    if (change->property->is_scale)
        outcome->scale *= change->value;
    else
        *outcome = (outcome_t){change->value, outcome->scale, true};
}

static bool matches(const char *pattern, const char *name)
{
    return name && (g_str_equal(pattern, name) || fnmatch(pattern, name, 0) == 0);
}

/* A hyphen or an underscore may stand for each blank, which saves quoting. */
static bool matches_words(const char *pattern, const char *name)
{
    g_autofree char *hyphens = g_strdelimit(g_strdup(name), " ", '-');
    g_autofree char *underscores = g_strdelimit(g_strdup(name), " ", '_');
    return matches(pattern, name) || matches(pattern, hyphens) || matches(pattern, underscores);
}

/* "A to B" is all cables between the two, both ways. An id is one, both ways unless it ends in _UP or _DOWN. */
static bool matches_link(const topology_t *topology, const char *pattern, uint32_t number)
{
    g_autofree char *name = topology_link_name(topology, number);
    g_autofree char *id = topology_link_id(topology, number);
    if (matches_words(pattern, name) || matches(pattern, id))
        return true;
    if (id && (g_str_has_suffix(id, "_UP") || g_str_has_suffix(id, "_DOWN"))) {
        *strrchr(id, '_') = '\0';
        if (matches(pattern, id))
            return true;
    }
    char *ending = g_strrstr(name, WIRING_PARALLEL_MARK);
    if (ending)
        *ending = '\0';
    g_auto(GStrv) ends = g_strsplit(name, " to ", 2);
    g_autofree char *reversed = ends[1] ? g_strconcat(ends[1], " to ", ends[0], NULL) : NULL;
    return (ending && matches_words(pattern, name)) || (reversed && matches_words(pattern, reversed));
}

static bool concerns_link(const changes_t *changes, const change_t *change, uint32_t number, const link_facts_t *link)
{
    if (change->scope == SCOPE_LINK)
        return matches_link(changes->topology, change->name, number);
    /* A limiter is no cable: it has no latency, and its bandwidth is not a cable's. */
    if (link->is_limiter && !change->property->is_scale)
        return false;
    if (change->scope == SCOPE_TIER)
        return link->tier == change->tier;
    return matches(change->name, link->owners[0]) || matches(change->name, link->owners[1]);
}

static outcome_t host_outcome(const changes_t *changes, const char *host, quantity_t quantity, double value)
{
    outcome_t outcome = {value, 1, false};
    for (guint i = 0; i < changes->list->len; i++) {
        const change_t *change = &g_array_index(changes->list, change_t, i);
        if (change->property->quantity == quantity && matches(change->name, host))
            apply(change, &outcome);
    }
    return outcome;
}

double changes_distance(const changes_t *changes, const route_t *route)
{
    return simtime_to_seconds(route->distance) * changes->request.latency_scale;
}

double changes_speed(const changes_t *changes, const host_t *host)
{
    outcome_t outcome = host_outcome(changes, host->name, SPEED, host->speed);
    return outcome.value * outcome.scale;
}

hardware_t changes_hardware(const changes_t *changes, int host)
{
    const platform_host_t *declared = platform_host(topology_platform(changes->topology), host);
    hardware_t hardware = {0};
    for (guint i = changes->list->len; i-- > 0;) {
        const change_t *change = &g_array_index(changes->list, change_t, i);
        if (change->property == &hardware_property && matches(change->name, declared->host.name))
            hardware_inherit(&hardware, &change->hardware);
    }
    if (declared->hardware)
        hardware_inherit(&hardware, declared->hardware);
    return hardware;
}

int changes_nics(const changes_t *changes, const char *host)
{
    return (int)host_outcome(changes, host, NICS, (double)changes->request.nics).value * (int)changes->request.rails;
}

/* How many cables stand where the file has one. */
static int width_of(const changes_t *changes, const link_facts_t *link)
{
    if (link->is_limiter || link->is_loopback)
        return 1;
    if (!link->owners[0])
        return (int)changes->request.rails;
    int nics = changes_nics(changes, link->owners[0]);
    return link->owners[1] ? MIN(nics, changes_nics(changes, link->owners[1])) : nics;
}

changed_link_t changes_link(const changes_t *changes, uint32_t number)
{
    link_facts_t link = topology_link(changes->topology, number);
    outcome_t outcomes[] = {
        [BANDWIDTH] = {link.bandwidth, link.is_loopback ? 1 : changes->request.bandwidth_scale, false},
        [LATENCY] = {link.latency, link.is_loopback ? 1 : changes->request.latency_scale, false},
    };
    for (guint i = 0; link.bandwidth > 0 && i < changes->list->len; i++) {
        const change_t *change = &g_array_index(changes->list, change_t, i);
        if (change->property->quantity <= LATENCY && concerns_link(changes, change, number, &link))
            apply(change, &outcomes[change->property->quantity]);
    }
    outcomes[BANDWIDTH].scale *= width_of(changes, &link);
    link.bandwidth = outcomes[BANDWIDTH].value * outcomes[BANDWIDTH].scale;
    link.latency = outcomes[LATENCY].value * outcomes[LATENCY].scale;
    link.bandwidth_series = outcomes[BANDWIDTH].is_replaced ? NULL : link.bandwidth_series;
    link.latency_series = outcomes[LATENCY].is_replaced ? NULL : link.latency_series;
    return (changed_link_t){link, outcomes[BANDWIDTH].scale, outcomes[LATENCY].scale};
}

static bool check_hosts(const changes_t *changes, const change_t *change, GError **error)
{
    int count;
    const host_t *hosts = topology_hosts(changes->topology, &count);
    for (int i = 0; i < count; i++)
        if (matches(change->name, hosts[i].name))
            return true;
    return refuse(error, "the platform has no host '%s'; its first is '%s'", change->name, hosts[0].name);
}

static bool check_target(const changes_t *changes, const change_t *change, GError **error)
{
    if (change->scope == SCOPE_HOST && !check_hosts(changes, change, error))
        return false;
    if (change->property->quantity == SPEED || change->property->quantity == HARDWARE)
        return true;
    int tiers = 0;
    for (uint32_t number = 0, count = topology_count_links(changes->topology); number < count; number++) {
        link_facts_t link = topology_link(changes->topology, number);
        if (link.bandwidth > 0 && concerns_link(changes, change, number, &link))
            return true;
        tiers = link.bandwidth > 0 ? MAX(tiers, link.tier) : tiers;
    }
    if (change->scope == SCOPE_TIER)
        return refuse(error, "the platform has %d tier%s", tiers, tiers == 1 ? "" : "s");
    if (change->scope == SCOPE_HOST)
        return refuse(error, "no host '%s' has a link of its own", change->name);
    return refuse(error, "the platform has no link '%s'; `rmasim platform check --links` lists them", change->name);
}

static bool parse_value(change_t *change, const char *text, GError **error)
{
    const property_t *property = change->property;
    if (!units_parse(text, property->unit, &change->value, error))
        return false;
    if (change->value < property->least || change->value > property->most)
        return refuse(error, "%s must be from %s to %s", property->name,
                      units_format(property->least, property->unit).text,
                      units_format(property->most, property->unit).text);
    return property->quantity != NICS || change->value == (int)change->value ||
           refuse(error, "nics must be a whole number");
}

static bool parse(const char *setting, change_t *change, GError **error)
{
    const char *equals = strchr(setting, '=');
    const char *first_dot = strchr(setting, '.');
    const char *last_dot = equals ? memrchr(setting, '.', equals - setting) : NULL;
    while (change->scope <= SCOPE_TIER && !g_str_has_prefix(setting, scopes[change->scope]))
        change->scope++;
    if (change->scope > SCOPE_TIER || !last_dot || last_dot - first_dot < 2)
        return refuse(error, "expected a key such as host.NAME.speed, link.NAME.latency or tier.2.bandwidth-scale");
    change->name = g_strndup(first_dot + 1, last_dot - first_dot - 1);
    g_autofree char *property = g_strndup(last_dot + 1, equals - last_dot - 1);
    for (size_t i = 0; i < G_N_ELEMENTS(properties); i++)
        if (g_str_equal(property, properties[i].name) &&
            (change->scope == SCOPE_HOST || properties[i].quantity <= LATENCY))
            change->property = &properties[i];
    if (change->scope == SCOPE_HOST && hardware_find(property) < HARDWARE_COUNT) {
        change->property = &hardware_property;
        return hardware_set(&change->hardware, hardware_find(property), equals + 1, error);
    }
    if (!change->property) {
        g_autofree char *names = change->scope == SCOPE_HOST ? hardware_list_names() : NULL;
        return refuse(error, "'%s' is none of bandwidth, bandwidth-scale, latency, latency-scale%s%s", property,
                      names ? ", speed, speed-scale, nics, " : "", names ? names : "");
    }
    gint64 tier = 0;
    if (change->scope == SCOPE_TIER && !g_ascii_string_to_signed(change->name, 10, 1, G_MAXINT, &tier, NULL))
        return refuse(error, "a tier is a number from 1, which is the hosts' own links");
    change->tier = (int)tier;
    return parse_value(change, equals + 1, error);
}

static bool add(changes_t *changes, const char *setting, GError **error)
{
    g_array_set_size(changes->list, changes->list->len + 1);
    change_t *change = &g_array_index(changes->list, change_t, changes->list->len - 1);
    if (!parse(setting, change, error) || !check_target(changes, change, error))
        return false;
    /* As with any other key, a second value replaces the first. */
    for (guint i = 0; change->property != &hardware_property && i + 1 < changes->list->len; i++) {
        const change_t *earlier = &g_array_index(changes->list, change_t, i);
        if (earlier->scope == change->scope && earlier->property == change->property &&
            g_str_equal(earlier->name, change->name)) {
            g_array_remove_index(changes->list, i);
            break;
        }
    }
    return true;
}

static void clear_change(void *change)
{
    g_free(((change_t *)change)->name);
}

static bool check_request(const changes_t *changes, GError **error)
{
    const changes_request_t *request = &changes->request;
    if (!(request->bandwidth_scale >= 1e-9 && request->bandwidth_scale <= 1e9))
        return refuse(error, "net.bandwidth-scale must be from 1e-9 to 1e9");
    if (!(request->latency_scale >= 0 && request->latency_scale <= 1e9))
        return refuse(error, "net.latency-scale must be from 0 to 1e9");
    if (MIN(request->nics, request->rails) < 1 || MAX(request->nics, request->rails) > CHANGES_MAX_NICS)
        return refuse(error, "nic.count and net.rails must be from 1 to %d", CHANGES_MAX_NICS);
    /* The check also finds out which links are the hosts' own. */
    const change_t all_hosts = {
        .scope = SCOPE_HOST, .name = "*", .property = &properties[G_N_ELEMENTS(properties) - 1]};
    return request->nics == 1 || check_target(changes, &all_hosts, NULL) ||
           refuse(error, "nic.count: no host of this platform has a link of its own");
}

changes_t *changes_new(topology_t *topology, const changes_request_t *request, GError **error)
{
    g_autoptr(changes_t) changes = g_new(changes_t, 1);
    *changes = (changes_t){topology, *request, g_array_new(FALSE, TRUE, sizeof(change_t))};
    g_array_set_clear_func(changes->list, clear_change);
    changes->request.overrides = NULL;
    if (!check_request(changes, error))
        return NULL;
    for (char **setting = request->overrides; setting && *setting; setting++) {
        if (!add(changes, *setting, error)) {
            g_prefix_error(error, "%s: ", *setting);
            return NULL;
        }
    }
    return g_steal_pointer(&changes);
}

void changes_free(changes_t *changes)
{
    if (!changes)
        return;
    g_array_unref(changes->list);
    g_free(changes);
}

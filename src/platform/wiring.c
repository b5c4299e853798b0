/* What all shapes share, and the star. */
#include "platform/wiring.h"

wiring_t *wiring_new(int hosts)
{
    wiring_t *wiring = g_new(wiring_t, 1);
    *wiring = (wiring_t){
        .free_shape = g_free,
        .hosts = hosts,
        .names = g_ptr_array_sized_new(hosts),
        .cables = g_array_sized_new(FALSE, FALSE, sizeof(cable_t), hosts),
        .tier_names = {[1] = "host to switch"},
        .cut_stride = 1,
        .cut_size = hosts,
        .strings = g_string_chunk_new(1024),
    };
    return wiring;
}

void wiring_free(wiring_t *wiring)
{
    if (!wiring)
        return;
    g_clear_pointer(&wiring->declared, g_array_unref);
    g_clear_pointer(&wiring->numbers, g_array_unref);
    g_string_chunk_free(wiring->strings);
    g_array_unref(wiring->cables);
    g_ptr_array_unref(wiring->names);
    g_free(wiring->description);
    g_free(wiring->further_terminals);
    wiring->free_shape(wiring->shape);
    g_free(wiring);
}

void wiring_add_switch(wiring_t *wiring, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *name = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_ptr_array_add(wiring->names, g_string_chunk_insert(wiring->strings, name));
}

void wiring_add_cable(wiring_t *wiring, int first, int second, int tier, int width)
{
    g_array_append_vals(wiring->cables, &(cable_t){{first, second}, tier, width}, 1);
}

static int route_star(G_GNUC_UNUSED const wiring_t *wiring, int source, int destination, uint32_t *ways)
{
    ways[0] = 2 * source;
    ways[1] = 2 * destination + 1;
    return 2;
}

void wiring_make_star(wiring_t *wiring)
{
    wiring_add_switch(wiring, "switch");
    for (int host = 0; host < wiring->hosts; host++)
        wiring_add_cable(wiring, host, wiring->hosts, 1, 1);
    wiring->kind = WIRING_STAR;
    wiring->route = route_star;
    wiring->longest = 2;
    wiring->description = g_strdup("a star");
}

int wiring_links_of(const wiring_t *wiring, const uint32_t *ways, int count, uint32_t *links)
{
    int length = 0;
    if (wiring->limited_nodes)
        links[length++] = wiring_limiter_link(wiring, wiring_origin(wiring, ways[0]));
    for (int i = 0; i < count; i++) {
        links[length++] = wiring_way_link(wiring, ways[i]);
        if (wiring->limited_nodes && wiring_origin(wiring, ways[i] ^ 1) < wiring->limited_nodes)
            links[length++] = wiring_limiter_link(wiring, wiring_origin(wiring, ways[i] ^ 1));
        if (i == 0 && wiring->backbone.bandwidth > 0)
            links[length++] = wiring_backbone_link(wiring);
    }
    return length;
}

uint32_t wiring_link_count(const wiring_t *wiring)
{
    return wiring_backbone_link(wiring) + 1;
}

static bool is_way(const wiring_t *wiring, uint32_t link)
{
    return link < wiring_limiter_link(wiring, 0);
}

link_facts_t wiring_link(const wiring_t *wiring, uint32_t link)
{
    if (link == wiring_backbone_link(wiring))
        return wiring->backbone;
    if (!is_way(wiring, link)) {
        int node = (int)(link - wiring_limiter_link(wiring, 0));
        return (link_facts_t){.bandwidth = wiring->limiter_bandwidth,
                              .owners = {node < wiring->hosts ? wiring->names->pdata[node] : NULL},
                              .tier = node < wiring->hosts,
                              .is_limiter = true};
    }
    if (link != wiring_way_link(wiring, link))
        return (link_facts_t){0};
    const cable_t *cable = wiring_cable(wiring, link);
    link_facts_t facts = {.bandwidth = wiring->bandwidth * cable->width, .latency = wiring->latency};
    if (wiring->declared)
        facts = g_array_index(wiring->declared, declared_cable_t, link / 2).ways[link % 2];
    facts.tier = cable->tier;
    facts.is_way_back = link % 2;
    for (int end = 0, owners = 0; end < 2; end++)
        if (cable->ends[end] < wiring->hosts)
            facts.owners[owners++] = wiring->names->pdata[cable->ends[end]];
    return facts;
}

char *wiring_link_name(const wiring_t *wiring, uint32_t link)
{
    if (link == wiring_backbone_link(wiring))
        return g_strdup("backbone");
    const char **names = (const char **)wiring->names->pdata;
    if (!is_way(wiring, link))
        return g_strconcat(names[link - wiring_limiter_link(wiring, 0)], " limiter", NULL);
    int index = wiring->declared ? g_array_index(wiring->declared, declared_cable_t, link / 2).parallel_index : 0;
    g_autofree char *ending = index ? g_strdup_printf(WIRING_PARALLEL_MARK "%d", index + 1) : NULL;
    return g_strconcat(names[wiring_origin(wiring, link)], " to ", names[wiring_origin(wiring, link ^ 1)], ending,
                       NULL);
}

char *wiring_link_id(const wiring_t *wiring, uint32_t link)
{
    const char *ending = wiring->is_shared ? "" : (const char *[]){"_UP", "_DOWN"}[link % 2];
    if (wiring->declared && is_way(wiring, link))
        return g_strconcat(g_array_index(wiring->declared, declared_cable_t, link / 2).id, ending, NULL);
    if (wiring->numbers && is_way(wiring, link))
        return g_strdup_printf("%s_link_%d%s", wiring->cluster, g_array_index(wiring->numbers, int, link / 2), ending);
    return wiring->numbers && link == wiring_backbone_link(wiring) ? g_strconcat(wiring->cluster, "_backbone", NULL)
                                                                   : NULL;
}

bool wiring_in_first_half(const wiring_t *wiring, int host)
{
    int stride = wiring->cut_stride, size = wiring->cut_size;
    int within_slice = host % stride + host / stride / size * stride;
    return host / stride % size * (wiring->hosts / size) + within_slice < wiring->hosts / 2;
}

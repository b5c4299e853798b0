/* A file of any kind for `platform import`. What it writes must load, and have a route between any two hosts. */
#include "fuzz.h"

#include "platform/import/import.h"
#include "platform/platform.h"

enum { MOST_BYTES_LOADED = 256 * 1024, ROUTES = 16 };

static void check_routes(const wiring_t *wiring)
{
    g_autofree uint32_t *ways = g_new(uint32_t, wiring->longest);
    for (int i = 0; i < ROUTES; i++) {
        int source = i * 7 % wiring->hosts, destination = wiring->hosts - 1 - i % wiring->hosts, at = source;
        int count = source == destination ? 0 : wiring->route(wiring, source, destination, ways);
        for (int hop = 0; hop < count; hop++) {
            g_assert(wiring_origin(wiring, ways[hop]) == at);
            at = wiring_origin(wiring, ways[hop] ^ 1);
        }
        g_assert(at == destination);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char part[] = "SwitchName=p1 Nodes=a[1-3]\nSwitchName=p2 Nodes=b\n";
    static const char *path;
    if (!path)
        path = fuzz_file("part", part, strlen(part));

    import_request_t request = {.files = (char *[]){(char *)fuzz_file("cluster", data, size), NULL},
                                .hosts = size > 0 && data[0] == '<' ? "a,b" : NULL,
                                .plan.latency = -1};
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    GError *error = NULL;
    g_autoptr(GString) xml = import_platform(&request, notes, &error);
    if (!fuzz_outcome(xml, &error) || xml->len > MOST_BYTES_LOADED)
        return 0;
    platform_t *platform = platform_parse(path, xml->str, xml->len, &error);
    g_assert_no_error(error);
    check_routes(platform->wiring);
    platform_free(platform);
    return 0;
}

/* A platform, up to the text that SimGrid would be given. */
#include "fuzz.h"

#include "platform/platform.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char series[] = "0 1\n0.5 0.25\nLOOPAFTER 1\n";
    static const char *path;
    if (!path)
        path = fuzz_file("series", series, strlen(series));

    GError *error = NULL;
    platform_t *platform = platform_parse(path, (const char *)data, size, &error);
    if (!fuzz_outcome(platform, &error))
        return 0;
    g_assert(platform->hosts->len > 0 && g_utf8_validate(platform->xml->str, (gssize)platform->xml->len, NULL));
    for (guint i = 0; i < platform->hosts->len; i++) {
        const platform_host_t *host = platform_host(platform, (int)i);
        g_assert(host->host.cores > 0 && host->host.speed > 0);
        if (host->speed)
            g_assert(series_work_end(host->speed, 1, SIMTIME_US, SIMTIME_SECOND) >= SIMTIME_US);
    }
    platform_free(platform);
    return 0;
}

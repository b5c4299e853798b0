/* A host file, under each placement. */
#include "fuzz.h"

#include "platform/placement.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const host_t hosts[] = {{"a", 1, 1e9}, {"b", 4, 1e9}, {"node-2", 2, 1e9}, {"c:d", 1, 1e9}};
    placement_request_t request = {
        .ranks = 1 + (int)size % 13, .ranks_per_host = (int)size % 3, .hostfile = fuzz_file("hosts", data, size)};
    for (request.order = PLACEMENT_BLOCK; request.order <= PLACEMENT_RANDOM; request.order++) {
        GError *error = NULL;
        g_autofree int *host_of = placement_make(&request, hosts, G_N_ELEMENTS(hosts), &error);
        if (!fuzz_outcome(host_of, &error))
            break;
        for (int rank = 0; rank < request.ranks; rank++)
            g_assert(host_of[rank] >= 0 && host_of[rank] < (int)G_N_ELEMENTS(hosts));
    }
    return 0;
}

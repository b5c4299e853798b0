#include "base/installation.h"
#include "network/simgrid.h"

#include <dlfcn.h>

static const char BARE_PLATFORM[] =
    "<platform version='4.1'><zone id='z' routing='None'><host id='h' speed='1f'/></zone></platform>";

const simgrid_t *simgrid_open(const platform_t *platform, GError **error)
{
    static const simgrid_t *loaded;
    if (loaded && !platform)
        return loaded;
    g_autofree char *path = installation_library_path("simgrid-adapter.so");
    void *module = dlopen(path, RTLD_LAZY);
    const simgrid_t *simgrid = module ? dlsym(module, "rmasim_simgrid") : NULL;
    if (!simgrid) {
        (void)refuse(error, "cannot open SimGrid: %s", dlerror());
        return NULL;
    }
    platform_t *bare = platform ? NULL : platform_parse("the solver", BARE_PLATFORM, sizeof BARE_PLATFORM - 1, error);
    bool is_loaded = (platform || bare) && simgrid->load(platform ? platform : bare, error);
    platform_free(bare);
    return is_loaded ? loaded = simgrid : NULL;
}

#include "base/sites.h"

#include "config.h"

#include <glib.h>
#include <inttypes.h>
#ifdef HAVE_DW
#include <elfutils/libdwfl.h>
#endif

typedef struct {
    const char *path; /* interned */
    uint64_t address;
    unsigned number;
    const call_path_t *named; /* once it has been asked for */
} site_t;

struct sites {
    GPtrArray *all;
    GHashTable *by_address;
    call_paths_t *paths;
    GHashTable *files; /* a Dwfl for each path */
};

static guint hash_site(const void *site)
{
    return (guint)((const site_t *)site)->address;
}

static gboolean is_same_site(const void *left, const void *right)
{
    const site_t *one = left, *other = right;
    return one->path == other->path && one->address == other->address;
}

#ifdef HAVE_DW
static void close_file(void *file)
{
    dwfl_end(file);
}

static char *describe(sites_t *sites, const site_t *site, frame_t *frame)
{
    /* libdw's standard search may ask a server for the file. */
    static const Dwfl_Callbacks callbacks = {.find_debuginfo = dwfl_build_id_find_debuginfo};
    Dwfl *file = g_hash_table_lookup(sites->files, site->path);
    if (!file && g_file_test(site->path, G_FILE_TEST_IS_REGULAR)) {
        file = dwfl_begin(&callbacks);
        dwfl_report_elf(file, site->path, site->path, -1, 0, true);
        dwfl_report_end(file, NULL, NULL);
        g_hash_table_insert(sites->files, (void *)site->path, file);
    }
    Dwfl_Module *module = file ? dwfl_addrmodule(file, site->address) : NULL;
    if (!module)
        return NULL;
    GElf_Off offset;
    GElf_Sym symbol;
    frame->function = dwfl_module_addrinfo(module, site->address, &offset, &symbol, NULL, NULL, NULL);
    int line;
    const char *source = dwfl_lineinfo(dwfl_module_getsrc(module, site->address), NULL, &line, NULL, NULL, NULL);
    if (!source)
        return frame->function ? g_strdup_printf("%s+%#" PRIx64, frame->function, offset) : NULL;
    g_autofree char *base = g_filename_display_basename(source);
    char *place = g_strdup_printf("%s:%d", base, line);
    frame->source = place;
    return place;
}
#else
static const GDestroyNotify close_file = NULL;

static char *describe(sites_t *sites G_GNUC_UNUSED, const site_t *site G_GNUC_UNUSED, frame_t *frame G_GNUC_UNUSED)
{
    return NULL;
}
#endif

sites_t *sites_new(void)
{
    sites_t *sites = g_new(sites_t, 1);
    *sites = (sites_t){g_ptr_array_new_with_free_func(g_free), g_hash_table_new(hash_site, is_same_site),
                       call_paths_new(), g_hash_table_new_full(NULL, NULL, NULL, close_file)};
    return sites;
}

void sites_free(sites_t *sites)
{
    g_ptr_array_unref(sites->all);
    g_hash_table_unref(sites->by_address);
    g_hash_table_unref(sites->files);
    call_paths_free(sites->paths);
    g_free(sites);
}

unsigned sites_number(sites_t *sites, const char *path, uint64_t address)
{
    site_t key = {g_intern_string(path), address, sites->all->len + 1, NULL};
    site_t *site = g_hash_table_lookup(sites->by_address, &key);
    if (!site) {
        site = g_memdup2(&key, sizeof key);
        g_ptr_array_add(sites->all, site);
        g_hash_table_add(sites->by_address, site);
    }
    return site->number;
}

const call_path_t *sites_path(sites_t *sites, unsigned number)
{
    if (number == 0 || number > sites->all->len)
        return NULL;
    site_t *site = g_ptr_array_index(sites->all, number - 1);
    if (site->named)
        return site->named;
    frame_t frame = {.is_user = true};
    g_autofree char *place = describe(sites, site, &frame), *base = g_filename_display_basename(site->path);
    if (!place)
        place = g_strdup_printf("%s+%#" PRIx64, base, site->address);
    frame.address = frame.source ? NULL : place;
    return site->named = call_paths_add(sites->paths, &frame, 1);
}

const char *sites_name(sites_t *sites, unsigned number)
{
    const frame_t *frame = call_path_user(sites_path(sites, number));
    return frame ? frame_place(frame) : NULL;
}

#include "sweep/sharing.h"

#include <unistd.h>

typedef struct {
    char *path;
    enum { UNMEASURED, MEASURING, KEPT } state;
} group_t;

struct sweep_sharing {
    GHashTable *by_path;
    group_t **of_run; /* NULL for a run that measures nothing */
};

static bool mentions(char **words, const sweep_key_t *key)
{
    g_autofree char *whole = g_strdup_printf("{%s}", key->name), *split = g_strdup_printf("{%s...}", key->name);
    for (; *words; words++)
        if (strstr(*words, whole) || strstr(*words, split))
            return true;
    return false;
}

/* The ranks on a host decide how many threads each has. Repeats are to show how measurements vary. */
static bool keeps_computation(const sweep_plan_t *plan, const sweep_key_t *key)
{
    static const char *const options[] = {"platform",   "profile", "hostfile", "placement", "background-hostfile",
                                          "background", NULL};
    return (key->kind == SWEEP_SETTING || (key->kind == SWEEP_OPTION && g_strv_contains(options, key->name))) &&
           !mentions(plan->arguments, key);
}

static bool measures_afresh(const sweep_plan_t *plan, int run)
{
    g_auto(GStrv) words = sweep_plan_options(plan, run);
    return g_str_equal(words[0], "run") && g_strcmp0(sweep_find_option(words, "--compute"), "none") != 0 &&
           !sweep_find_option(words, "--computation") && !sweep_find_option(words, "--keep-computation");
}

/* It stays the same when values are added or reordered. */
static char *name_file(const sweep_t *sweep, int run)
{
    const sweep_plan_t *plan = &sweep->plan;
    g_autofree char *plan_id = sweep_plan_id(plan);
    g_autoptr(GString) text = g_string_new(plan_id);
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        if (!keeps_computation(plan, key))
            g_string_append_printf(text, "\xff%s", sweep_key_value(key, run));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strdup_printf("%s%.16s.computation", sweep->real_folder, digest);
}

static group_t *find_group(sweep_sharing_t *sharing, const sweep_t *sweep, int run)
{
    g_autofree char *path = name_file(sweep, run);
    group_t *group = g_hash_table_lookup(sharing->by_path, path);
    if (!group) {
        group = g_new0(group_t, 1);
        group->path = g_steal_pointer(&path);
        g_hash_table_insert(sharing->by_path, group->path, group);
    }
    return group;
}

sweep_sharing_t *sweep_sharing_new(const sweep_t *sweep, const GArray *pending)
{
    const sweep_plan_t *plan = &sweep->plan;
    bool has_groups = false;
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        has_groups |= keeps_computation(plan, key);
    if (!has_groups)
        return NULL;
    g_autofree bool *is_pending = g_new0(bool, plan->runs);
    for (guint i = 0; i < pending->len; i++)
        is_pending[g_array_index(pending, int, i)] = true;
    g_autoptr(sweep_sharing_t) sharing = g_new(sweep_sharing_t, 1);
    *sharing = (sweep_sharing_t){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                                 g_new0(group_t *, plan->runs)};
    for (int run = 0; run < plan->runs; run++) {
        group_t *group = sharing->of_run[run] = measures_afresh(plan, run) ? find_group(sharing, sweep, run) : NULL;
        /* A stored run that is still good shows that the file is. */
        if (group && !is_pending[run] && access(group->path, R_OK) == 0)
            group->state = KEPT;
    }
    return g_hash_table_size(sharing->by_path) ? g_steal_pointer(&sharing) : NULL;
}

void sweep_sharing_free(sweep_sharing_t *sharing)
{
    g_hash_table_unref(sharing->by_path);
    g_free(sharing->of_run);
    g_free(sharing);
}

bool sweep_sharing_holds_back(const sweep_sharing_t *sharing, int run)
{
    return sharing && sharing->of_run[run] && sharing->of_run[run]->state == MEASURING;
}

char *sweep_sharing_start(sweep_sharing_t *sharing, int run)
{
    group_t *group = sharing ? sharing->of_run[run] : NULL;
    if (!group)
        return NULL;
    if (group->state == KEPT)
        return g_strconcat("--computation=", group->path, NULL);
    group->state = MEASURING;
    unlink(group->path);
    return g_strconcat("--keep-computation=", group->path, NULL);
}

void sweep_sharing_end(sweep_sharing_t *sharing, int run, bool has_succeeded)
{
    if (sweep_sharing_holds_back(sharing, run))
        sharing->of_run[run]->state = has_succeeded ? KEPT : UNMEASURED;
}

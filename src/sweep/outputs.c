#include "sweep/outputs.h"

#include "base/output.h"
#include "sweep/inputs.h"

static const char *const output_options[] = {"--json",   "--html", "--perfetto",
                                             "--record", "--otf2", "--keep-computation"};

static bool is_folder(const char *option)
{
    return g_str_equal(option, "--otf2");
}

static bool check_run(const sweep_plan_t *plan, int run, GHashTable *writers, GError **error)
{
    g_auto(GStrv) options = sweep_plan_options(plan, run);
    for (size_t i = 0; i < G_N_ELEMENTS(output_options); i++) {
        const char *option = output_options[i], *path = sweep_find_option(options, option);
        if (!path)
            continue;
        char *whole = g_canonicalize_filename(path, NULL);
        void *writer;
        bool is_taken = g_hash_table_lookup_extended(writers, whole, NULL, &writer);
        g_hash_table_insert(writers, whole, GINT_TO_POINTER(run));
        if (is_taken && (GPOINTER_TO_INT(writer) < 0 || GPOINTER_TO_INT(writer) == run))
            return refuse(error, "%s %s: another output has that name too, so give each its own", option, path);
        if (is_taken) {
            const sweep_key_t *key = plan->keys;
            while (sweep_key_position(key, run) == sweep_key_position(key, GPOINTER_TO_INT(writer)))
                key++;
            return refuse(error, "several runs would write the same %s, %s: put {%s} into its name", option, path,
                          key->name);
        }
        if (!is_folder(option) && !output_check(path, error))
            return false;
    }
    return true;
}

bool sweep_outputs_check(const sweep_plan_t *plan, const char *const *others, size_t count, GError **error)
{
    g_autoptr(GHashTable) writers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (size_t i = 0; i < count; i++)
        if (others[i])
            g_hash_table_insert(writers, g_canonicalize_filename(others[i], NULL), GINT_TO_POINTER(-1));
    for (size_t i = 0; i < G_N_ELEMENTS(output_options); i++) {
        const char *name = sweep_find_option(plan->options, output_options[i]);
        if (name && !sweep_plan_is_named_in(plan, name))
            return refuse(error,
                          "every run would write the same %s: put {%s} into its name, or give the sweep's own --csv, "
                          "--json and --html before `%s`",
                          output_options[i], plan->keys[0].name, plan->options[0]);
    }
    for (int run = 0; run < plan->runs; run++)
        if (!check_run(plan, run, writers, error))
            return false;
    return true;
}

char *sweep_output_path(const sweep_t *sweep, int run, const char *option)
{
    g_auto(GStrv) options = sweep_plan_options(&sweep->plan, run);
    g_autofree char *directory = sweep_path_unescape(sweep->directory);
    const char *path = sweep_find_option(options, option);
    return !path || g_path_is_absolute(path) || !directory ? g_strdup(path) : g_build_filename(directory, path, NULL);
}

char *sweep_page_path(const sweep_t *sweep, int run)
{
    char *named = sweep_output_path(sweep, run, "--html");
    return named ? named : sweep_run_path(sweep, sweep->real_folder, run, "html");
}

void sweep_outputs_stamp(const sweep_t *sweep, int run, json_t *inputs)
{
    for (size_t i = 0; inputs && i < G_N_ELEMENTS(output_options); i++) {
        g_autofree char *path = sweep_output_path(sweep, run, output_options[i]);
        if (!path)
            continue;
        g_autofree char *file = g_strconcat(path, is_folder(output_options[i]) ? "/traces.otf2" : "", NULL);
        g_autofree char *name = sweep_path_escape(file);
        json_object_del(inputs, name);
        sweep_inputs_note(inputs, file, false);
    }
}

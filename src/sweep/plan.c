#include "sweep/plan.h"

#include "base/words.h"

static const char *const option_keys[] = {"np",        "ppn",  "platform", "profile",    "hostfile",
                                          "placement", "seed", "compute",  "background", "background-hostfile",
                                          NULL};

/* The CSV's own columns, besides those that end in "_seconds". */
static const char *const result_columns[] = {"speedup", "efficiency", "ranks", "runs", "status", NULL};

void sweep_plan_clear(sweep_plan_t *plan)
{
    g_strfreev(plan->options);
    g_strfreev(plan->arguments);
    for (int i = 0; i < plan->key_count; i++) {
        g_free(plan->keys[i].name);
        g_strfreev(plan->keys[i].values);
    }
}

static const sweep_key_t *find_key(const sweep_plan_t *plan, const char *name, size_t length)
{
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        if (strlen(key->name) == length && strncmp(key->name, name, length) == 0)
            return key;
    return NULL;
}

static bool add_key(sweep_plan_t *plan, const char *name, char **values, bool paired, GError **error)
{
    int count = (int)g_strv_length(values);
    const sweep_key_t *before = plan->key_count ? &plan->keys[plan->key_count - 1] : NULL;
    if (plan->key_count == SWEEP_MAX_KEYS)
        return refuse(error, "more keys than the limit of %d", SWEEP_MAX_KEYS);
    if (!*name || count == 0)
        return refuse(error, "expected KEY=VALUE,VALUE,...");
    if (find_key(plan, name, strlen(name)))
        return refuse(error, "%s is already varied: list all of its values in one place", name);
    if (g_strv_contains(result_columns, name) || g_str_has_suffix(name, "_seconds"))
        return refuse(error, "%s is a column of the results: choose another name (np sets the ranks)", name);
    if (paired && !before)
        return refuse(error, "there is no --vary before it to go with: put one first");
    if (paired && count != before->count)
        return refuse(error, "%s has %d values, and %s has %d: give both as many, or cross them by --vary",
                      before->name, before->count, name, count);
    sweep_key_kind_t kind = strchr(name, '.') ? SWEEP_SETTING : SWEEP_PLACEHOLDER;
    plan->keys[plan->key_count++] = (sweep_key_t){.name = g_strdup(name),
                                                  .kind = g_strv_contains(option_keys, name) ? SWEEP_OPTION : kind,
                                                  .values = g_strdupv(values),
                                                  .count = count,
                                                  .paired = paired};
    return true;
}

bool sweep_plan_vary(sweep_plan_t *plan, const char *text, bool paired, GError **error)
{
    if (!g_utf8_validate(text, -1, NULL))
        return refuse(error, "it is not UTF-8");
    const char *equals = strchrnul(text, '=');
    g_autofree char *name = g_strstrip(g_strndup(text, equals - text));
    g_auto(GStrv) values = g_regex_split_simple("(?<!\\\\),", *equals ? equals + 1 : "", 0, 0);
    for (char **value = values; *value; value++) {
        GString *plain = g_string_new(g_strstrip(*value));
        g_string_replace(plain, "\\,", ",", 0);
        g_free(*value);
        *value = g_string_free(plain, FALSE);
    }
    return add_key(plan, name, values, paired, error);
}

bool sweep_plan_repeat(sweep_plan_t *plan, int repeats, guint32 first_seed, GError **error)
{
    g_auto(GStrv) seeds = g_new0(char *, repeats + 1);
    for (int i = 0; i < repeats; i++)
        seeds[i] = g_strdup_printf("%u", first_seed + i);
    plan->repeated = true;
    return add_key(plan, "seed", seeds, false, error);
}

/* The key of a word that is "{KEY...}", or NULL. */
static const sweep_key_t *find_split_key(const sweep_plan_t *plan, const char *word)
{
    return *word == '{' && g_str_has_suffix(word, "...}") ? find_key(plan, word + 1, strlen(word) - strlen("{...}"))
                                                          : NULL;
}

static bool check_splitting(const sweep_key_t *key, const char *word, GError **error)
{
    for (char **value = key->values; *value; value++)
        if (**value && !g_shell_parse_argv(*value, NULL, NULL, NULL))
            return refuse(error, "%s: \"%s\" cannot be split into words: check its quotes", word, *value);
    return true;
}

static bool check_use(const sweep_plan_t *plan, const sweep_key_t *key, GError **error)
{
    g_autofree char *whole = g_strdup_printf("{%s}", key->name), *split = g_strdup_printf("{%s...}", key->name);
    bool used = key->kind != SWEEP_PLACEHOLDER;
    char **const lists[] = {plan->options, plan->arguments};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        for (char **word = lists[i]; *word; word++) {
            if (strstr(*word, split) && !g_str_equal(*word, split))
                return refuse(error, "%s must be a word of its own, not a part of \"%s\"", split, *word);
            if (g_str_equal(*word, split) && !check_splitting(key, split, error))
                return false;
            used = used || strstr(*word, whole) || g_str_equal(*word, split);
        }
    }
    g_autofree char *options = g_strjoinv(", ", (char **)option_keys);
    return used ||
           refuse(error, "%s would change nothing: the command has no %s, and it is no --set key and none of %s",
                  key->name, whole, options);
}

static bool check_distinct(const sweep_plan_t *plan, const sweep_key_t *first, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (int i = 0; i < first->count; i++) {
        GString *values = g_string_new(first->values[i]);
        for (const sweep_key_t *key = first + 1; key < plan->keys + plan->key_count && key->paired; key++)
            g_string_append_printf(values, "\xff%s", key->values[i]);
        if (!g_hash_table_add(seen, g_string_free(values, FALSE)))
            return refuse(error, "%s has the value \"%s\" twice: leave one out, or use --repeat", first->name,
                          first->values[i]);
    }
    return true;
}

static bool count_runs(sweep_plan_t *plan, GError **error)
{
    plan->runs = 1;
    for (int i = plan->key_count - 1; i >= 0; i--) {
        sweep_key_t *key = &plan->keys[i];
        key->stride = plan->runs;
        if (key->paired)
            continue;
        if (key->count > SWEEP_MAX_RUNS / plan->runs)
            return refuse(error, "the sweep has more runs than the limit of %d: vary fewer values, or split it",
                          SWEEP_MAX_RUNS);
        if (!check_distinct(plan, key, error))
            return false;
        plan->runs *= key->count;
    }
    plan->repeats = plan->repeated ? plan->keys[plan->key_count - 1].count : 1;
    return true;
}

static bool choose_compared(sweep_plan_t *plan, const char *name, GError **error)
{
    const sweep_key_t *end = plan->keys + sweep_plan_point_keys(plan);
    plan->compared = name ? find_key(plan, name, strlen(name)) : find_key(plan, "np", strlen("np"));
    if (name)
        return (plan->compared && plan->compared < end) ||
               refuse(error, "--compare: %s is not varied: name a key of --vary", name);
    if (plan->compared)
        return true;
    for (const sweep_key_t *key = plan->keys; key < end; key++)
        if (!key->paired && (key->count > 1 || !plan->compared))
            plan->compared = key;
    return true;
}

bool sweep_plan_finish(sweep_plan_t *plan, const char *compared, GError **error)
{
    if (plan->key_count == 0)
        return refuse(error, "nothing is varied: give --vary KEY=VALUE,VALUE,... or --repeat N");
    if (plan->repeated && plan->keys[plan->key_count - 1].paired)
        return refuse(error, "the repeated seeds are paired");
    g_autofree char *title = sweep_plan_title(plan);
    if (!g_utf8_validate(title, -1, NULL))
        return refuse(error, "the command is not UTF-8");
    for (int i = 0; i < plan->key_count; i++)
        if (!check_use(plan, &plan->keys[i], error))
            return false;
    return count_runs(plan, error) && choose_compared(plan, compared, error);
}

static json_t *words_to_json(char **words)
{
    json_t *array = json_array();
    for (; *words; words++)
        json_array_append_new(array, json_string(*words));
    return array;
}

/* NULL unless it is an array of strings. */
static char **words_from_json(const json_t *array)
{
    g_auto(GStrv) words = g_new0(char *, json_array_size(array) + 1);
    for (size_t i = 0; i < json_array_size(array); i++)
        if (!(words[i] = g_strdup(json_string_value(json_array_get(array, i)))))
            return NULL;
    return json_is_array(array) ? g_steal_pointer(&words) : NULL;
}

json_t *sweep_plan_to_json(const sweep_plan_t *plan)
{
    json_t *keys = json_array();
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        json_array_append_new(keys, json_pack("{ss so sb}", "name", key->name, "values", words_to_json(key->values),
                                              "paired", key->paired));
    return json_pack("{so so so sb sb ss?}", "options", words_to_json(plan->options), "arguments",
                     words_to_json(plan->arguments), "keys", keys, "repeated", plan->repeated, "weak", plan->weak,
                     "compare", plan->compared ? plan->compared->name : NULL);
}

bool sweep_plan_from_json(sweep_plan_t *plan, json_t *json, GError **error)
{
    plan->options = words_from_json(json_object_get(json, "options"));
    plan->arguments = words_from_json(json_object_get(json, "arguments"));
    plan->repeated = json_is_true(json_object_get(json, "repeated"));
    plan->weak = json_is_true(json_object_get(json, "weak"));
    if (!plan->options || !plan->options[0] || !plan->arguments)
        return refuse(error, "the command is missing");
    json_t *keys = json_object_get(json, "keys");
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *key = json_array_get(keys, i);
        const char *name = json_string_value(json_object_get(key, "name"));
        g_auto(GStrv) values = words_from_json(json_object_get(key, "values"));
        if (!name || !values)
            return refuse(error, "a key lacks its name or values");
        if (!add_key(plan, name, values, json_is_true(json_object_get(key, "paired")), error))
            return false;
    }
    return sweep_plan_finish(plan, json_string_value(json_object_get(json, "compare")), error);
}

char *sweep_key_option(const sweep_key_t *key, const char *value)
{
    if (key->kind == SWEEP_PLACEHOLDER)
        return NULL;
    return g_strconcat(key->kind == SWEEP_SETTING ? "--set=" : "--", key->name, "=", value, NULL);
}

/* In one pass, so that braces in a value stay as they are. */
static void add_substituted(GStrvBuilder *command, const sweep_plan_t *plan, int run, const char *word)
{
    const sweep_key_t *key = find_split_key(plan, word);
    if (key) {
        g_auto(GStrv) parts = NULL;
        if (g_shell_parse_argv(sweep_key_value(key, run), NULL, &parts, NULL))
            for (char **part = parts; *part; part++)
                g_strv_builder_add(command, *part);
        return;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *word; word++) {
        const char *end = *word == '{' ? strchr(word, '}') : NULL;
        key = end ? find_key(plan, word + 1, end - word - 1) : NULL;
        if (key) {
            g_string_append(text, sweep_key_value(key, run));
            word = end;
        } else {
            g_string_append_c(text, *word);
        }
    }
    g_strv_builder_add(command, text->str);
}

bool sweep_plan_is_named_in(const sweep_plan_t *plan, const char *text)
{
    for (; (text = strchr(text, '{')); text++)
        if (strchr(text, '}') && find_key(plan, text + 1, strcspn(text + 1, "}")))
            return true;
    return false;
}

const char *sweep_find_option(char **options, const char *name)
{
    const char *value = NULL;
    for (size_t length = strlen(name); *options; options++)
        if (g_str_has_prefix(*options, name) && strchr("=", (*options)[length]))
            value = (*options)[length] ? *options + length + 1 : options[1];
    return value;
}

char **sweep_plan_options(const sweep_plan_t *plan, int run)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    for (char **word = plan->options; *word; word++)
        add_substituted(command, plan, run, *word);
    /* Of two options with one name, the later counts. */
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++) {
        g_autofree char *option = sweep_key_option(key, sweep_key_value(key, run));
        if (option)
            g_strv_builder_add(command, option);
    }
    return g_strv_builder_end(command);
}

char **sweep_plan_command(const sweep_plan_t *plan, int run, const char *const *extra)
{
    g_autoptr(GStrvBuilder) command = g_strv_builder_new();
    g_auto(GStrv) options = sweep_plan_options(plan, run);
    g_strv_builder_addv(command, (const char **)options);
    for (; extra && *extra; extra++)
        g_strv_builder_add(command, *extra);
    for (char **word = plan->arguments; *word; word++)
        add_substituted(command, plan, run, *word);
    return g_strv_builder_end(command);
}

char *sweep_plan_describe(const sweep_plan_t *plan, int run)
{
    GString *text = g_string_new(NULL);
    for (const sweep_key_t *key = plan->keys; key < plan->keys + plan->key_count; key++)
        g_string_append_printf(text, "%s%s=%s", text->len ? ", " : "", key->name, sweep_key_value(key, run));
    return g_string_free(text, FALSE);
}

char *sweep_plan_title(const sweep_plan_t *plan)
{
    g_autofree char *options = words_quote(plan->options), *arguments = words_quote(plan->arguments);
    return g_strjoin(" ", options, arguments, NULL);
}

/* Of the keys' names, and their values in a run unless that is negative. */
static char *identify(const sweep_plan_t *plan, int run, size_t digits)
{
    g_autoptr(GString) text = g_string_new(NULL);
    char **const lists[] = {plan->options, plan->arguments};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        for (char **word = lists[i]; *word; word++)
            g_string_append_printf(text, "%s\xff", *word);
    for (int i = 0; i < (run < 0 ? sweep_plan_point_keys(plan) : plan->key_count); i++)
        g_string_append_printf(text, "\xfe%s\xff%s", plan->keys[i].name,
                               run < 0 ? "" : sweep_key_value(&plan->keys[i], run));
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, -1);
    return g_strndup(digest, digits);
}

char *sweep_plan_id(const sweep_plan_t *plan)
{
    return identify(plan, -1, 8);
}

char *sweep_plan_run_id(const sweep_plan_t *plan, int run)
{
    return identify(plan, run, 16);
}

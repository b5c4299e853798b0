#include "cli/cli.h"

#include "base/exhaustion.h"
#include "base/words.h"
#include "cli/repeats.h"

#include <locale.h>
#include <malloc.h>
#include <stdio.h>

void cli_prepare(void)
{
    /* Numbers and messages are the same in every locale. */
    setlocale(LC_CTYPE, "C.UTF-8");
    /* Large messages come and go. To return their memory to the system each time would triple their cost. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    exhaustion_install();
}

int cli_fail(const GError *error)
{
    fprintf(stderr, "rmasim: %s\n", error->message);
    return error->domain == RMASIM_ERROR ? error->code : STATUS_REFUSED;
}

GOptionContext *cli_options(const char *name, const char *parameters, const char *summary, const char *examples)
{
    g_autofree char *program = g_strconcat("rmasim ", name, NULL);
    g_autofree char *description = g_strconcat("Examples:\n", examples, NULL);
    g_set_prgname(program);
    GOptionContext *context = g_option_context_new(parameters);
    g_option_context_set_summary(context, summary);
    g_option_context_set_description(context, description);
    g_option_context_set_strict_posix(context, TRUE);
    return context;
}

/* Of GOptionEntry. A context does not tell its entries. */
static GArray *added_entries;

void cli_add_entries(GOptionContext *context, const GOptionEntry *entries)
{
    g_option_context_add_main_entries(context, entries, NULL);
    if (!added_entries)
        added_entries = g_array_new(TRUE, FALSE, sizeof(GOptionEntry));
    for (; entries->long_name; entries++)
        g_array_append_vals(added_entries, entries, 1);
}

/* By its long name, or else by its letter. */
static const GOptionEntry *find_entry(const GOptionEntry *entry, const char *name, char letter)
{
    while (entry->long_name && (name ? !g_str_equal(name, entry->long_name) : letter != entry->short_name))
        entry++;
    return entry->long_name ? entry : NULL;
}

/* The value is `joined`, or else the next word, which *word_p then moves to. */
static bool note_value(GHashTable *given, const GOptionEntry *entry, const char *joined, char ***word_p, GError **error)
{
    if (!entry || entry->arg == G_OPTION_ARG_NONE || (!joined && !(*word_p)[1]))
        return true;
    const char *value = joined ? joined : *++*word_p;
    g_autofree char *option = g_strconcat("--", entry->long_name, NULL);
    bool takes_many = entry->arg == G_OPTION_ARG_CALLBACK || entry->arg == G_OPTION_ARG_STRING_ARRAY ||
                      entry->arg == G_OPTION_ARG_FILENAME_ARRAY;
    return (takes_many && !g_str_equal(option, "--set")) || repeats_note(given, option, value, error);
}

static bool refuse_unknown(const GOptionEntry *entries, const char *word, GError **error)
{
    g_autofree char *option = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (; entries->long_name; entries++)
        if (!(entries->flags & G_OPTION_FLAG_HIDDEN))
            g_ptr_array_add(names, (char *)entries->long_name);
    g_ptr_array_add(names, NULL);
    const char *meant = words_closest(option + strspn(option, "-"), (const char **)names->pdata);
    if (meant)
        return refuse(error, "Unknown option %s: did you mean --%s?", option, meant);
    return refuse(error, "Unknown option %s; see `%s --help`", option, g_get_prgname());
}

/* Goes through the options as GLib does, which would keep the last of two values, and misread "-seed" as letters. */
static bool check_words(GOptionContext *context, const GOptionEntry *entries, char **argv, GError **error)
{
    static const char *const of_glib[] = {"-h", "-?", "--help", "--help-all", NULL};
    g_autoptr(GHashTable) given = repeats_new();
    for (char **word = argv + 1; *word && !g_str_equal(*word, "--") && !g_strv_contains(of_glib, *word); word++) {
        const char *text = *word, *equals = strchrnul(text, '=');
        if (text[0] != '-' || !text[1]) {
            if (g_option_context_get_strict_posix(context))
                break;
            continue;
        }
        g_autofree char *name = text[1] == '-' ? g_strndup(text + 2, equals - text - 2) : NULL;
        for (const char *letter = text + 1; *letter; letter = name ? "" : letter + 1) {
            const GOptionEntry *entry = find_entry(entries, name, *letter);
            if (!entry && !g_option_context_get_ignore_unknown_options(context))
                return refuse_unknown(entries, text, error);
            if (!note_value(given, entry, name && *equals ? equals + 1 : NULL, &word, error))
                return false;
        }
    }
    return true;
}

char **cli_parse(GOptionContext *context, char **argv, GError **error)
{
    g_autoptr(GArray) entries = g_steal_pointer(&added_entries);
    g_auto(GStrv) arguments = g_strdupv(argv);
    g_autoptr(GError) cause = NULL;
    bool is_parsed = g_option_context_parse_strv(context, &arguments, &cause);
    if (entries && !check_words(context, (const GOptionEntry *)entries->data, argv, error))
        return NULL;
    if (!is_parsed) {
        (void)refuse(error, "%s; see `%s --help`", cause->message, g_get_prgname());
        return NULL;
    }
    return g_strdupv(arguments + (g_strcmp0(arguments[1], "--") == 0 ? 2 : 1));
}

#include "profile/rules.h"

#include "base/units.h"

#include <math.h>
#include <string.h>

enum { HAS_RADIX = 1 << 0, HAS_SEGMENT = 1 << 1, HAS_BATCH = 1 << 2 };
enum { BELOW = 1 << 0, EQUAL = 1 << 1, ABOVE = 1 << 2 };
enum { AUTO = -1, NO_FACT = -1, MAX_CONDITIONS = 6 };

/* It compares a fact with `constant + other / divisor`. */
typedef struct {
    int fact, other;
    unsigned accepts; /* of BELOW, EQUAL and ABOVE */
    double constant, divisor;
} condition_t;

typedef struct {
    choice_t choice;
    unsigned needs;
    int condition_count;
    condition_t conditions[MAX_CONDITIONS];
} rule_t;

struct rules {
    char *text;
    GArray *list; /* of rule_t */
    const rules_t *automatic;
};

/* `auto` is MPICH's classic choice, with no regard to hosts. Each list ends in a rule that takes any call. */
static const struct {
    const char *key, *automatic;
} collectives[COLLECTIVE_KIND_COUNT] = {
    [COLLECTIVE_BARRIER] = {"collective.barrier", "dissemination"},
    [COLLECTIVE_BCAST] = {"collective.bcast", "scatter-allgather if bytes>=bcast-large ranks>=8; binomial"},
    [COLLECTIVE_REDUCE] = {"collective.reduce", "rabenseifner if bytes>reduce-large ranks<=bytes/8; binomial"},
    [COLLECTIVE_ALLREDUCE] = {"collective.allreduce", "rabenseifner if bytes>reduce-large ranks<=bytes/8; doubling"},
    [COLLECTIVE_GATHER] = {"collective.gather", "binomial"},
    [COLLECTIVE_SCATTER] = {"collective.scatter", "binomial"},
    [COLLECTIVE_ALLGATHER] = {"collective.allgather", "ring if total>=512KiB; doubling; bruck"},
    [COLLECTIVE_ALLTOALL] = {"collective.alltoall",
                             "bruck if bytes<=256 ranks>=8; linear batch=32 if bytes<=32KiB; pairwise"},
    [COLLECTIVE_REDUCE_SCATTER] = {"collective.reduce-scatter", "ring if total>=512KiB; bruck"},
    [COLLECTIVE_SCAN] = {"collective.scan", "doubling"},
};

static const struct {
    const char *word;
    collective_kind_t collective;
    unsigned options, needs;
} algorithms[] = {
#define ALGORITHM(collective, word, options, needs, ...) {word, COLLECTIVE_##collective, options, needs},
#include "profile/algorithms.def"
};

static const char *const fact_names[FACT_KIND_COUNT + 1] = {
    [FACT_BYTES] = "bytes",
    [FACT_TOTAL] = "total",
    [FACT_COUNT] = "count",
    [FACT_RANKS] = "ranks",
    [FACT_POW2] = "pow2",
    [FACT_HOSTS] = "hosts",
    [FACT_BLOCKING] = "blocking",
    [FACT_VECTOR] = "vector",
    [FACT_NESTED] = "nested",
    [FACT_BCAST_LARGE] = "bcast-large",
    [FACT_REDUCE_LARGE] = "reduce-large",
};

static collective_kind_t collective_of(const char *key)
{
    collective_kind_t kind = 0;
    while (kind + 1 < COLLECTIVE_KIND_COUNT && strcmp(collectives[kind].key, key) != 0)
        kind++;
    g_assert(strcmp(collectives[kind].key, key) == 0);
    return kind;
}

static char *list_words(collective_kind_t kind, const char *separator)
{
    GString *words = g_string_new("auto");
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++)
        if (algorithms[i].collective == kind)
            g_string_append_printf(words, "%s%s", separator, algorithms[i].word);
    return g_string_free(words, FALSE);
}

char *rules_words(const char *key)
{
    return list_words(collective_of(key), "|");
}

static bool parse_algorithm(collective_kind_t kind, const char *word, rule_t *rule, GError **error)
{
    rule->choice.algorithm = AUTO;
    for (int i = 0; i < (int)G_N_ELEMENTS(algorithms); i++) {
        if (algorithms[i].collective == kind && strcmp(algorithms[i].word, word) == 0) {
            rule->choice.algorithm = i;
            rule->needs = algorithms[i].needs;
            return true;
        }
    }
    if (strcmp(word, "auto") == 0)
        return true;
    g_autofree char *words = list_words(kind, ", ");
    return refuse(error, "'%s' is not one of %s", word, words);
}

static bool parse_option(const char *word, choice_t *choice, GError **error)
{
    const struct {
        const char *prefix;
        int64_t *field;
        unsigned bit;
        unit_kind_t unit;
        int least, most;
    } options[] = {{"radix=", &choice->radix, HAS_RADIX, UNIT_NONE, 2, 1 << 20},
                   {"segment=", &choice->segment, HAS_SEGMENT, UNIT_SIZE, 1, 1 << 30},
                   {"batch=", &choice->batch, HAS_BATCH, UNIT_NONE, 1, 1 << 20}};
    unsigned allowed = choice->algorithm == AUTO ? 0 : algorithms[choice->algorithm].options;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        if (!g_str_has_prefix(word, options[i].prefix))
            continue;
        if (!(allowed & options[i].bit))
            return refuse(error, "this algorithm has no option '%s'", options[i].prefix);
        if (*options[i].field)
            return refuse(error, "'%s' is given twice", options[i].prefix);
        double value;
        if (!units_parse(word + strlen(options[i].prefix), options[i].unit, &value, error))
            return false;
        if (value != floor(value) || value < options[i].least || value > options[i].most)
            return refuse(error, "'%s' needs a whole number from %d to %d", options[i].prefix, options[i].least,
                          options[i].most);
        *options[i].field = (int64_t)value;
        return true;
    }
    return refuse(error, "'%s' is no option; conditions follow 'if', and ';' ends a rule", word);
}

static bool parse_fact(const char *name, int *fact_p, GError **error)
{
    for (int fact = 0; fact < FACT_KIND_COUNT; fact++) {
        if (strcmp(fact_names[fact], name) == 0) {
            *fact_p = fact;
            return true;
        }
    }
    g_autofree char *names = g_strjoinv(", ", (char **)fact_names);
    return refuse(error, "'%s' is not one of %s", name, names);
}

/* NUMBER, or [NUMBER+]FACT[/NUMBER]. It cuts `text` up. */
static bool parse_bound(char *text, condition_t *condition, GError **error)
{
    char *plus = strrchr(text, '+'), *term = plus && g_ascii_isalpha(plus[1]) ? plus + 1 : text;
    if (!g_ascii_isalpha(*term))
        return units_parse(text, UNIT_SIZE, &condition->constant, error);
    if (term != text) {
        term[-1] = '\0';
        if (!units_parse(text, UNIT_SIZE, &condition->constant, error))
            return false;
    }
    char *slash = strchr(term, '/');
    if (slash) {
        *slash = '\0';
        if (!units_parse(slash + 1, UNIT_SIZE, &condition->divisor, error))
            return false;
        if (condition->divisor == 0)
            return refuse(error, "it divides by 0");
    }
    return parse_fact(term, &condition->other, error);
}

static bool parse_condition(const char *word, condition_t *condition, GError **error)
{
    static const struct {
        const char *sign;
        unsigned accepts;
    } comparisons[] = {{"<=", BELOW | EQUAL}, {">=", ABOVE | EQUAL}, {"!=", BELOW | ABOVE},
                       {"<", BELOW},          {">", ABOVE},          {"=", EQUAL}};
    g_autofree char *name = g_strdup(word);
    char *sign = name + strcspn(name, "<>!=");
    for (size_t i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (!g_str_has_prefix(sign, comparisons[i].sign))
            continue;
        *condition = (condition_t){.other = NO_FACT, .accepts = comparisons[i].accepts, .divisor = 1};
        *sign = '\0';
        return parse_fact(name, &condition->fact, error) &&
               parse_bound(sign + strlen(comparisons[i].sign), condition, error);
    }
    return refuse(error, "'%s' is not a condition such as bytes<2KiB, which has no blanks", word);
}

static bool parse_rule(collective_kind_t kind, const char *text, rule_t *rule, GError **error)
{
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    char **word = words;
    if (!parse_algorithm(kind, *word ? *word : "", rule, error))
        return false;
    for (word++; *word && strcmp(*word, "if") != 0; word++)
        if (!parse_option(*word, &rule->choice, error))
            return false;
    if (!*word)
        return true;
    if (!*++word)
        return refuse(error, "a condition must follow 'if'");
    for (; *word; word++) {
        if (rule->condition_count == MAX_CONDITIONS)
            return refuse(error, "a rule has at most %d conditions", MAX_CONDITIONS);
        if (!parse_condition(*word, &rule->conditions[rule->condition_count++], error))
            return false;
    }
    return true;
}

static GArray *parse_list(collective_kind_t kind, const char *text, GError **error)
{
    g_auto(GStrv) texts = g_strsplit(text, "; ", 0);
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(rule_t));
    for (char **own = texts; *own; own++) {
        rule_t rule = {0};
        if (!parse_rule(kind, *own, &rule, error)) {
            if (strchr(*own, ' '))
                g_prefix_error(error, "in the rule '%s': ", *own);
            return NULL;
        }
        if (!rule.condition_count && !rule.needs && own[1]) {
            (void)refuse(error, "the rule '%s' can never apply, as '%s' before it takes every call", own[1], *own);
            return NULL;
        }
        g_array_append_val(list, rule);
    }
    return g_steal_pointer(&list);
}

/* One blank between words, and "; " between rules. */
static char *normalize(const char *text)
{
    GString *plain = g_string_new(NULL);
    const char *gap = "";
    for (; *text; text++) {
        if (*text == ';') {
            gap = "; ";
        } else if (g_ascii_isspace(*text)) {
            gap = *gap ? gap : " ";
        } else {
            g_string_append_c(g_string_append(plain, plain->len ? gap : ""), *text);
            gap = "";
        }
    }
    return g_string_free(plain, FALSE);
}

static rules_t *intern(collective_kind_t kind, const char *text, GError **error)
{
    static GHashTable *known[COLLECTIVE_KIND_COUNT]; /* by text */
    if (!known[kind])
        known[kind] = g_hash_table_new(g_str_hash, g_str_equal);
    rules_t *rules = g_hash_table_lookup(known[kind], text);
    GArray *list = rules ? NULL : parse_list(kind, text, error);
    if (list) {
        rules = g_new(rules_t, 1);
        *rules = (rules_t){.text = g_strdup(text), .list = list};
        g_hash_table_insert(known[kind], rules->text, rules);
    }
    return rules;
}

const rules_t *rules_parse(const char *key, const char *text, GError **error)
{
    collective_kind_t kind = collective_of(key);
    g_autofree char *plain = normalize(text);
    if (!*plain) {
        (void)refuse(error, "it names no algorithm");
        return NULL;
    }
    rules_t *rules = intern(kind, plain, error);
    if (rules)
        rules->automatic = intern(kind, collectives[kind].automatic, NULL);
    return rules;
}

const char *rules_text(const rules_t *rules)
{
    return rules->text;
}

static bool applies(const rule_t *rule, const facts_t *facts)
{
    for (int i = 0; i < rule->condition_count; i++) {
        const condition_t *condition = &rule->conditions[i];
        double value = facts->values[condition->fact], bound = condition->constant;
        if (condition->other != NO_FACT)
            bound += facts->values[condition->other] / condition->divisor;
        if (!(condition->accepts & (value < bound ? BELOW : value > bound ? ABOVE : EQUAL)))
            return false;
    }
    return !(rule->needs & ~facts->meets);
}

static const choice_t *first_that_applies(const rules_t *rules, const facts_t *facts)
{
    for (guint i = 0; i < rules->list->len; i++) {
        const rule_t *rule = &g_array_index(rules->list, rule_t, i);
        if (applies(rule, facts))
            return &rule->choice;
    }
    return NULL;
}

const choice_t *rules_choose(const rules_t *rules, const facts_t *facts)
{
    const choice_t *choice = first_that_applies(rules, facts);
    return choice && choice->algorithm != AUTO ? choice : first_that_applies(rules->automatic, facts);
}

/* A profile's keys and values. */
#include "profile/profile.h"

#include "base/units.h"
#include "base/words.h"

#include <math.h>
#include <string.h>

#define LONGEST_COST_SECONDS 3600.0
#define LARGEST_SIZE 1e15

/* A choice is read and set as an int, whatever its enum. */
G_STATIC_ASSERT(sizeof(lock_protocol_t) == sizeof(int));

static const profile_key_t keys[] = {
#define KEY(field, name, type, fallback, help) {name, KEY_##type, fallback, help, offsetof(profile_t, field)},
/* Each word brings a `|`, and the first of those is skipped. */
#define CHOICE(field, name, help, words) {name, KEY_CHOICE, &(words)[1], help, offsetof(profile_t, field)},
#define WORD(constant, word) "|" word
#include "profile/keys.def"
};

static const unit_kind_t unit_of[] = {
    [KEY_TIME] = UNIT_TIME, [KEY_SIZE] = UNIT_SIZE,   [KEY_COUNT] = UNIT_NONE,  [KEY_BANDWIDTH] = UNIT_BANDWIDTH,
    [KEY_RATE] = UNIT_RATE, [KEY_SPEED] = UNIT_SPEED, [KEY_NUMBER] = UNIT_NONE, [KEY_FACTOR] = UNIT_NONE,
};

const profile_key_t *profile_keys(int *count_p)
{
    *count_p = G_N_ELEMENTS(keys);
    return keys;
}

const profile_key_t *profile_find_key(const char *name, GError **error)
{
    const char *names[G_N_ELEMENTS(keys) + 1] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
        names[i] = keys[i].name;
    }
    const char *meant = error ? words_closest(name, names) : NULL;
    (void)refuse(error, "unknown key '%s'; `rmasim profile` lists the keys%s%s", name, meant ? ", such as " : "",
                 meant ? meant : "");
    return NULL;
}

unsigned profile_storage_bit(const profile_key_t *key)
{
    return g_str_has_prefix(key->name, "storage.") ? 1U << (key - profile_find_key("storage.latency", NULL)) : 0;
}

static bool is_whole(const profile_key_t *key)
{
    return key->type == KEY_SIZE || key->type == KEY_COUNT;
}

double profile_get_number(const profile_t *profile, const profile_key_t *key)
{
    if (key->type == KEY_TIME)
        return simtime_to_seconds(G_STRUCT_MEMBER(simtime_t, profile, key->offset));
    if (is_whole(key))
        return (double)G_STRUCT_MEMBER(int64_t, profile, key->offset);
    return G_STRUCT_MEMBER(double, profile, key->offset);
}

void profile_set_number(profile_t *profile, const profile_key_t *key, double value)
{
    profile->round_storage &= ~profile_storage_bit(key);
    if (key->type == KEY_TIME)
        G_STRUCT_MEMBER(simtime_t, profile, key->offset) = simtime_from_seconds(value);
    else if (is_whole(key))
        G_STRUCT_MEMBER(int64_t, profile, key->offset) = llround(value);
    else
        G_STRUCT_MEMBER(double, profile, key->offset) = value;
}

static bool set_choice(profile_t *profile, const profile_key_t *key, const char *value, GError **error)
{
    g_auto(GStrv) words = g_strsplit(key->fallback, "|", 0);
    for (int i = 0; words[i]; i++) {
        if (strcmp(words[i], value) == 0) {
            G_STRUCT_MEMBER(int, profile, key->offset) = i;
            return true;
        }
    }
    g_autofree char *listed = g_strjoinv(", ", words);
    return refuse(error, "'%s' is not one of %s", value, listed);
}

static bool set_rules(profile_t *profile, const profile_key_t *key, const char *text, GError **error)
{
    const rules_t *rules = rules_parse(key->name, text, error);
    if (rules)
        G_STRUCT_MEMBER(const rules_t *, profile, key->offset) = rules;
    return rules != NULL;
}

static bool set_quantity(profile_t *profile, const profile_key_t *key, const char *text, GError **error)
{
    double value;
    if (!units_parse(text, unit_of[key->type], &value, error))
        return false;
    if (key->type == KEY_FACTOR && value == 0)
        return refuse(error, "it must be above 0");
    if (key->type == KEY_TIME && value > LONGEST_COST_SECONDS)
        return refuse(error, "'%s' is past the limit of an hour", text);
    if (is_whole(key) && value > LARGEST_SIZE)
        return refuse(error, "'%s' is past the limit of %g", text, LARGEST_SIZE);
    profile_set_number(profile, key, value);
    return true;
}

static bool set_value(profile_t *profile, const profile_key_t *key, const char *text, GError **error)
{
    if (key->type == KEY_RULES)
        return set_rules(profile, key, text, error);
    return (key->type == KEY_CHOICE ? set_choice : set_quantity)(profile, key, text, error);
}

bool profile_set(profile_t *profile, const char *name, const char *value, GError **error)
{
    const profile_key_t *key = profile_find_key(name, error);
    if (!key)
        return false;
    if (set_value(profile, key, value, error))
        return true;
    g_prefix_error(error, "%s: ", name);
    return false;
}

void profile_init(profile_t *profile)
{
    *profile = (profile_t){0};
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (keys[i].type != KEY_CHOICE)
            set_value(profile, &keys[i], keys[i].fallback, NULL);
}

char *profile_words(const profile_key_t *key)
{
    if (key->type == KEY_RULES)
        return rules_words(key->name);
    return key->type == KEY_CHOICE ? g_strdup(key->fallback) : NULL;
}

char *profile_format(const profile_t *profile, const profile_key_t *key)
{
    if (key->type == KEY_RULES)
        return g_strdup(rules_text(G_STRUCT_MEMBER(const rules_t *, profile, key->offset)));
    if (key->type == KEY_CHOICE) {
        g_auto(GStrv) words = g_strsplit(key->fallback, "|", 0);
        return g_strdup(words[G_STRUCT_MEMBER(int, profile, key->offset)]);
    }
    double value = profile_get_number(profile, key);
    /* A threshold must not be rounded. */
    if (value == 0 || (is_whole(key) && (key->type == KEY_COUNT || fmod(value, 1024) != 0 || value > 1 << 20)))
        return g_strdup_printf("%.0f", value);
    return g_strdup(units_format(value, unit_of[key->type]).text);
}

bool profile_check(const profile_t *profile, GError **error)
{
    if (profile->lock_all == LOCK_ALL_LEADER && profile->lock_protocol != LOCK_ATOMIC)
        return refuse(error, "lock.all=leader needs lock.protocol=atomic");
    if (profile->progress_poll < SIMTIME_NS)
        return refuse(error, "progress.poll must be at least 1ns, or a loop that polls would never end");
    if (profile->net_packet_size == 0)
        return refuse(error, "net.packet-size must be above 0; for a network without packets, set net.model=flow");
    if (profile->shm_bandwidth == 0)
        return refuse(error, "shm.bandwidth must be above 0");
    return true;
}

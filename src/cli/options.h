/* The options that `run` and `replay` share. */
#ifndef RMASIM_CLI_OPTIONS_H
#define RMASIM_CLI_OPTIONS_H

#include "cli/cli.h"
#include "platform/placement.h"
#include "profile/profile.h"

enum { MAX_RANKS = 1 << 22 };

typedef struct {
    placement_request_t placement; /* its ranks are 0 without -np */
    char *platform, *hostfile, *profile;
    bool has_default_profile;
    char *background, *background_hostfile;
    char **settings;
    bool computes, is_raw;
    char *computation, *keep_computation, *factors; /* of `run` alone */
    const char *carrier;                            /* likewise, once it is chosen */
    char *carrier_reason;
    double time_limit, wall_limit; /* seconds; 0 for none */
    char *json, *html, *perfetto, *record, *otf2;
    gboolean saves_timeline, quiet, races;
    char *race_suppressions;
    char **arguments; /* what follows the options */
} options_t;

/* `context` may have further options. smpirun's and mpirun's spellings are understood. `options` is all 0 at first,
 * and must be cleared whatever the result. */
bool options_parse(GOptionContext *context, char **argv, options_t *options, GError **error);
void options_clear(options_t *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(options_t, options_clear)

/* How many of the words are the subcommand's name and its options. */
int options_count(char **argv);

/* Refuses an option of such a command that has two different values, without parsing any. */
bool options_check_repeats(char **argv, GError **error);

/* Finds `text` among `words`, which have ", " between them. NULL means the first. */
bool options_parse_word(const char *option, const char *text, const char *words, int *index, GError **error);

/* Whether a key of --set names a part of the platform, and not a key of the profile. */
bool options_changes_platform(const char *key);

/* Loads a profile by name or path, and applies each KEY=VALUE of `settings`, which may be NULL. Those that change parts
 * of the platform are added to `overrides` instead, or refused if that is NULL. */
bool options_load_profile(profile_t *profile, const char *name, char **settings, GPtrArray *overrides, GError **error);

#endif

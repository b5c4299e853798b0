/* The options that fill in a blueprint, which `platform new` and `platform import` share. */
#ifndef RMASIM_CLI_BLUEPRINT_H
#define RMASIM_CLI_BLUEPRINT_H

#include "cli/cli.h"
#include "platform/generate.h"

/* The names of the shapes that `platform new` takes, by wiring_kind_t, up to a NULL. */
extern const char *const blueprint_shapes[];

/* Adds the options of an import, or else those of all shapes, and --output. Returns where their texts will be. */
GPtrArray *blueprint_add_options(GOptionContext *context, bool of_import, char **path_p);

/* Changes what is given. An import's kind is WIRING_SUBNET. */
bool blueprint_parse(const GPtrArray *texts, blueprint_t *blueprint, GError **error);

/* Writes the platform to that file, or to standard output if it is NULL, and then the notes to standard error. */
bool blueprint_deliver(const GString *xml, const char *path, const GPtrArray *notes, GError **error);

#endif

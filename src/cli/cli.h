/* The subcommands, and what they share. Each gets the arguments from its own name on, and returns the exit status. */
#ifndef RMASIM_CLI_CLI_H
#define RMASIM_CLI_CLI_H

#include "base/error.h"
#include "base/installation.h"

int cli_run(int argc, char **argv);
int cli_platform(int argc, char **argv);
int cli_report(int argc, char **argv);
int cli_compare(int argc, char **argv);
int cli_sweep(int argc, char **argv);
int cli_tolerance(int argc, char **argv);
int cli_record(int argc, char **argv);
int cli_replay(int argc, char **argv);
int cli_calibrate(int argc, char **argv);
int cli_factors(int argc, char **argv);
int cli_profile(int argc, char **argv);

/* Sets this process up, before any subcommand. */
void cli_prepare(void);

/* Prints the error as one line, and returns its exit status. */
int cli_fail(const GError *error);

/* Options for "rmasim NAME PARAMETERS", which end at the first other argument. --help shows `summary` first and
 * `examples` last. */
GOptionContext *cli_options(const char *name, const char *parameters, const char *summary, const char *examples);

/* Adds options to the context's main group, for the next cli_parse. */
void cli_add_entries(GOptionContext *context, const GOptionEntry *entries);

/* Returns the arguments that are left, for g_strfreev, or NULL. Only an option that takes an array or a callback may
 * come with several values. */
char **cli_parse(GOptionContext *context, char **argv, GError **error);

#endif

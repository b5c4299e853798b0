/* The files that a sweep's runs write: those that the command names with {KEY}, and the report and page of each point.
 */
#ifndef RMASIM_SWEEP_OUTPUTS_H
#define RMASIM_SWEEP_OUTPUTS_H

#include "sweep/sweep.h"

/* In a larger sweep, a page for each point would fill the disk. */
enum { SWEEP_MOST_PAGES = 1000 };

/* Refuses a command whose runs would write the same file, or one of the `count` others, which may be NULL. */
bool sweep_outputs_check(const sweep_plan_t *plan, const char *const *others, size_t count, GError **error);

/* The absolute path that the command gives to an option such as "--html" in that run, for g_free; or NULL. */
char *sweep_output_path(const sweep_t *sweep, int run, const char *option);

/* Where the run's page is or would be: as the command names it, or in the sweep's folder. For g_free. */
char *sweep_page_path(const sweep_t *sweep, int run);

/* Counts the files that a run has written among its inputs, so that it is repeated if one is lost or replaced. */
void sweep_outputs_stamp(const sweep_t *sweep, int run, json_t *inputs);

#endif

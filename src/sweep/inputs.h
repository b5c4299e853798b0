/* Tells whether what a run depended on is still the same. Inputs are a JSON object from each path to its stamp. */
#ifndef RMASIM_SWEEP_INPUTS_H
#define RMASIM_SWEEP_INPUTS_H

#include "report/page.h"

/* Stamps an absolute path with the size and checksum of its file, or with the lack of one. An `output` is one that the
 * run replaces unread. Only the first note of a path counts. */
void sweep_inputs_note(json_t *inputs, const char *path, bool output);

/* Leaves out the outputs. */
void sweep_inputs_finish(json_t *inputs);

/* The first path whose file has changed since, for g_free, or NULL. */
char *sweep_inputs_changed(json_t *inputs);

/* A digest of the environment, less the variables that differ from one login to the next. For g_free. */
char *sweep_environment(void);

/* A path of any bytes as UTF-8, and back, for g_free. The way back may give NULL. */
char *sweep_path_escape(const char *path);
char *sweep_path_unescape(const char *escaped);

#endif

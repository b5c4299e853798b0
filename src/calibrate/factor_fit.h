/* Fits a factor for the computation after each call, from two traces of one run: on the cluster, and on this machine.
 */
#ifndef RMASIM_CALIBRATE_FACTOR_FIT_H
#define RMASIM_CALIBRATE_FACTOR_FIT_H

#include "base/error.h"

/* Gives the text of the file, and appends a table and notes for the user to `account`. */
GString *factor_fit(const char *real_path, const char *local_path, GString *account, GError **error);

#endif

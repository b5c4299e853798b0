/* A user's platform file with other figures. Its hosts, topology and comments stay. */
#ifndef RMASIM_PLATFORM_REWRITE_H
#define RMASIM_PLATFORM_REWRITE_H

#include "platform/platform.h"

/* Scales the links between hosts, and gives each host the properties of `hardware` that it lacks. Returns NULL for a
 * platform with latencies or bandwidths that the file does not state as constants, or with files beside it. */
GString *platform_rewrite(const platform_t *platform, double latency_scale, double bandwidth_scale,
                          const hardware_t *hardware, GError **error);

#endif

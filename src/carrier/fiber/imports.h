/* What ranks that are fibers may use of libc and of the C++ library. */
#ifndef RMASIM_CARRIER_FIBER_IMPORTS_H
#define RMASIM_CARRIER_FIBER_IMPORTS_H

#include <stdbool.h>

/* For a symbol of libc. It is safe if it keeps nothing between calls that a rank could notice, never waits for another
 * rank and changes nothing of the whole process; or if rank/fibers or rank/libc replaces it with one that is so. */
bool imports_libc_is_safe(const char *name);

/* For any other symbol. Each rank has its own C++ library, so only what that does to the process is not safe. */
bool imports_cxx_is_safe(const char *name);

bool imports_opens_files(const char *name);

#endif

/* The bandwidth of a file system. A stream is the data of one read or write.
 *
 * The hosts that have streams get equal shares of the total bandwidth, each up to that of a host. A host's streams get
 * equal shares of that. Each function takes a time that is logarithmic in the streams. */
#ifndef RMASIM_STORAGE_STORAGE_H
#define RMASIM_STORAGE_STORAGE_H

#include "base/simtime.h"

typedef struct storage storage_t;

/* In bytes a second, where 0 is unlimited. */
storage_t *storage_new(double host_bandwidth, double total_bandwidth);
void storage_free(storage_t *storage);

/* `now` never goes back, nor past storage_next_end. `subject` is not NULL. */
void storage_start(storage_t *storage, simtime_t now, int host, int64_t bytes, void *subject);

/* When the first stream ends unless another starts, or SIMTIME_NEVER. */
simtime_t storage_next_end(const storage_t *storage);

/* Removes a stream that has ended by now, and returns its subject. Returns NULL if there is none. */
void *storage_take_ended(storage_t *storage, simtime_t now);

#endif

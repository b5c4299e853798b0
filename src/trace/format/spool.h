/* A stream of entries for each rank, written in any interleaving and then read in any other. Memory holds one chunk of
 * each stream. The rest is in one temporary file, which has no name, and where each chunk points to the next. */
#ifndef RMASIM_TRACE_FORMAT_SPOOL_H
#define RMASIM_TRACE_FORMAT_SPOOL_H

#include "base/error.h"
#include "trace/format/entry.h"

typedef struct spool spool_t;

spool_t *spool_new(int streams, GError **error);
void spool_free(spool_t *spool);

bool spool_append(spool_t *spool, int stream, const entry_t *entry, GError **error);

/* Goes to the stream's first entry. Nothing may be appended to it afterwards. */
bool spool_rewind(spool_t *spool, int stream, GError **error);

/* The list is for g_free, and the text lasts until the next call. Returns false at the end, and on an error. */
bool spool_next(spool_t *spool, int stream, entry_t *entry_p, GError **error);

/* Fetches into the cache what that will read. */
void spool_prefetch(const spool_t *spool, int stream);

/* Goes through a whole stream. The visitor may change the entry, and its list in place. */
typedef bool (*spool_visitor_t)(void *context, entry_t *entry, GError **error);
bool spool_visit(spool_t *spool, int stream, spool_visitor_t visit, void *context, GError **error);

/* Says that a temporary file has failed with errno, and returns false. */
bool spool_refuse_file(GError **error);

#endif

/* Reads the fields of a document. A field that is missing, as in the report of an earlier release, is 0 or empty. */
#ifndef RMASIM_REPORT_FIELDS_H
#define RMASIM_REPORT_FIELDS_H

#include "report/page.h"

/* Of the numbers in a saved document. */
enum { FIELD_DIGITS = 15 };

/* A path is a key, or several with dots between them, such as "region.ranks". NULL if it is missing or null. */
json_t *field(const json_t *object, const char *path);

/* With the digits that a saved document keeps, so that it gives the same text as the run did. */
double field_number(const json_t *object, const char *path);

const char *field_text(const json_t *object, const char *path);

static inline bool field_is_true(const json_t *object, const char *path)
{
    return json_is_true(field(object, path));
}

/* The strings of an array, for g_strfreev. */
char **field_texts(const json_t *object, const char *path);

/* The ranks that the document's times are summed over. */
static inline double field_counted_ranks(const json_t *document)
{
    return field_number(document, field(document, "region") ? "region.ranks" : "ranks");
}

/* `flags` are Jansson's. */
GString *fields_dump(const json_t *value, size_t flags);

/* Writes a document as --json does. */
bool fields_write(const char *path, const json_t *document, GError **error);

#endif

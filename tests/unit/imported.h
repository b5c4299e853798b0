/* Imports for unit tests. */
#ifndef RMASIM_TESTS_IMPORTED_H
#define RMASIM_TESTS_IMPORTED_H

#include "platform/import/import.h"

#include "files.h"

/* Imports the text as the file "in". Returns the XML or NULL, and gives the notes or the error, for g_free. */
static inline GString *import_text(const char *text, import_request_t request, char **said_p)
{
    g_autoptr(GPtrArray) notes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GError) error = NULL;
    request.files = (char *[]){(char *)scratch_write("in", text, -1), NULL};
    request.plan.latency = -1;
    GString *xml = import_platform(&request, notes, &error);
    g_ptr_array_add(notes, NULL);
    *said_p = xml ? g_strjoinv("\n", (char **)notes->pdata) : g_strdup(error->message);
    return xml;
}

#endif

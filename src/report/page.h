/* A web page in one file: d3, the shared style and helpers (page.css, page.js, table.js), data, and a script that draws
 * it. */
#ifndef RMASIM_REPORT_PAGE_H
#define RMASIM_REPORT_PAGE_H

#include "base/error.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* A JSON string of any bytes, in which those that are not UTF-8 are replaced; or null for NULL. */
json_t *page_text(const char *text);

/* A JSON string of the bytes, deflated, for page.unpack in page.js. */
json_t *page_pack(const GString *bytes);

/* Whether a page with this data stays under 20 MB. */
bool page_fits(const json_t *data);

/* Refuses a path that cannot be written, or a machine without d3. */
bool page_check(const char *path, GError **error);

/* `script` finds the data in `page.data`. The build turns FOLDER/NAME.js into bytes for an array, for
 * `#include "FOLDER/NAME.js.inc"`, once that name is added to page_assets in a Makefile.mk. */
bool page_write(const char *path, const char *title, const char *script, const json_t *data, GError **error);

#endif

/* Files for unit tests. */
#ifndef RMASIM_TESTS_FILES_H
#define RMASIM_TESTS_FILES_H

#include <check.h>
#include <glib.h>
#include <glib/gstdio.h>

static char *scratch_folder;

/* A checked fixture: each test gets a folder, with a blank and an accent in its name. */
static inline void scratch_create(void)
{
    scratch_folder = g_dir_make_tmp("rmasim t\u00e9st XXXXXX", NULL);
    ck_assert_ptr_nonnull(scratch_folder);
    ck_assert_int_eq(g_chdir(scratch_folder), 0);
}

static inline void scratch_remove(void)
{
    g_autoptr(GDir) folder = g_dir_open(scratch_folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));)
        g_unlink(name);
    g_rmdir(scratch_folder);
}

/* Writes a file in that folder, which is the current one, and returns `name`. A length of -1 means a string. */
static inline const char *scratch_write(const char *name, const char *content, gssize length)
{
    g_unlink(name); /* GLib would not shorten it */
    ck_assert(g_file_set_contents_full(name, content, length, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return name;
}

#define assert_error_has(error, text) \
    ck_assert_msg((error) && strstr((error)->message, text), "expected '%s', got '%s'", text, \
                  (error) ? (error)->message : "no error")

#endif

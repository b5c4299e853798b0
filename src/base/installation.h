/* Paths in this installation or build tree, for g_free. */
#ifndef RMASIM_BASE_INSTALLATION_H
#define RMASIM_BASE_INSTALLATION_H

char *installation_program(void);
char *installation_library_path(const char *name);
char *installation_data_path(const char *name); /* "platforms", "platforms/profiles" */

/* For an engine in another program's process. The path must last. */
void installation_set_program(const char *path);

#endif

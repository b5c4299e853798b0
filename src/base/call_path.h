/* A call path is the chain of functions that led to an MPI call, from the one that made it out to the user's own. */
#ifndef RMASIM_BASE_CALL_PATH_H
#define RMASIM_BASE_CALL_PATH_H

#include <glib.h>
#include <stdbool.h>

/* A function, which may have been inlined. The texts are valid UTF-8. */
typedef struct {
    const char *function; /* or NULL */
    const char *source;   /* "halo.c:41", or NULL */
    const char *address;  /* only without a source: "exchange+0x1c", "halo+0x11a9", or NULL */
    bool is_user;
} frame_t;

typedef struct {
    int count;
    frame_t frames[]; /* innermost first */
} call_path_t;

/* The innermost of the user's frames, on which the cost lands. NULL if there is none, or no path. */
const frame_t *call_path_user(const call_path_t *path);

/* The outermost of the libraries' named functions beneath that frame, such as "ARMCI_Barrier". NULL if there is none.
 */
const char *call_path_beneath(const call_path_t *path);

/* What names the site: that frame's place, or without one the innermost source line or address. NULL for no path. */
const char *call_path_place(const call_path_t *path);

/* The frame's source, or else its address, or NULL. */
const char *frame_place(const frame_t *frame);

/* A set of paths that owns their texts. Equal paths in it are equal pointers. */
typedef struct call_paths call_paths_t;

call_paths_t *call_paths_new(void);
void call_paths_free(call_paths_t *paths);

/* Copies what it keeps. Without frames it returns NULL. */
const call_path_t *call_paths_add(call_paths_t *paths, const frame_t *frames, int count);

#endif

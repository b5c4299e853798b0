/* Arrays that are indexed by a number which has no known bound, such as a site's. */
#ifndef RMASIM_BASE_ARRAYS_H
#define RMASIM_BASE_ARRAYS_H

#include <glib.h>

static inline void *array_reach(GArray **array_p, guint element_bytes, guint index)
{
    if (!*array_p)
        *array_p = g_array_new(FALSE, TRUE, element_bytes);
    if ((*array_p)->len <= index)
        g_array_set_size(*array_p, index + 1);
    return (*array_p)->data + (size_t)index * element_bytes;
}

/* The address of that element, until the array next grows. New elements are 0, and an array that is NULL is made. */
#define ARRAY_REACH(array_p, type, index) ((type *)array_reach(array_p, sizeof(type), index))

#endif

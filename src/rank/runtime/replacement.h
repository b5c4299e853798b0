/* For the files that replace functions of libc in the program. */
#ifndef RMASIM_RANK_RUNTIME_REPLACEMENT_H
#define RMASIM_RANK_RUNTIME_REPLACEMENT_H

#include <dlfcn.h>

#define REPLACEMENT __attribute__((visibility("default")))

/* The function that a replacement hides. */
#define LIBC(name) \
    ({ \
        static __typeof__(name) *hidden; \
        hidden ? hidden : (hidden = (__typeof__(name) *)dlsym(RTLD_NEXT, #name)); \
    })

#endif

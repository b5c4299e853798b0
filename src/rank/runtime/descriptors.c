#include "rank/runtime/descriptors.h"

#include "rank/runtime/heap.h"

#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* It belongs to the process, and to none of its ranks. */
static void *open_files;

static int compare(const void *left, const void *right)
{
    const descriptor_t *a = left, *b = right;
    if (a->device != b->device)
        return a->device < b->device ? -1 : 1;
    if (a->inode != b->inode)
        return a->inode < b->inode ? -1 : 1;
    return a->access - b->access;
}

/* Ranks of one process that each open a file of their own need more descriptors than the usual limit allows. */
static bool raise_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0 || limit.rlim_cur == limit.rlim_max)
        return false;
    limit.rlim_cur = limit.rlim_max;
    return setrlimit(RLIMIT_NOFILE, &limit) == 0;
}

int descriptor_open(const char *path, int flags, descriptor_t **descriptor_p)
{
    /* Without O_NONBLOCK, a FIFO would hold up the whole simulation. What open gives, only the same fiber may close. */
    int number = openat(AT_FDCWD, path, flags | O_CLOEXEC | O_NONBLOCK, DEFFILEMODE), cause = errno;
    if (number < 0)
        return cause == EMFILE && raise_limit() ? descriptor_open(path, flags, descriptor_p) : cause;
    struct stat status;
    cause = fstat(number, &status) != 0 ? errno : S_ISDIR(status.st_mode) ? EISDIR : 0;
    if (cause) {
        close(number);
        return cause;
    }
    descriptor_t *fresh = heap_alloc(sizeof *fresh);
    *fresh = (descriptor_t){number, flags & O_ACCMODE, status.st_dev, status.st_ino, 0};
    descriptor_t **known = tsearch(fresh, &open_files, compare);
    if (!known)
        heap_exhausted();
    if (*known != fresh) {
        close(number);
        free(fresh);
    }
    *descriptor_p = *known;
    (*known)->references++;
    return 0;
}

int descriptor_release(descriptor_t *descriptor)
{
    if (--descriptor->references > 0)
        return 0;
    int cause = close(descriptor->number) == 0 ? 0 : errno;
    tdelete(descriptor, &open_files, compare);
    free(descriptor);
    return cause;
}

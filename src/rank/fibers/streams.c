#include "rank/fibers/streams.h"

#include "rank/fibers/self.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* The latest is first. */
typedef struct stream {
    struct stream *next;
    FILE *file;
    bool is_standard;
} stream_t;

/* For each descriptor, the rank that has opened it plus 1, or 0 if that is not known. */
static int *owners;
static int owner_count;

static void set_owner(int descriptor, int owner)
{
    if (descriptor <= STDERR_FILENO || !self.services)
        return;
    if (descriptor >= owner_count) {
        owners = self_checked(reallocarray(owners, 2 * (size_t)descriptor, sizeof *owners));
        while (owner_count < 2 * descriptor)
            owners[owner_count++] = 0;
    }
    owners[descriptor] = owner;
}

static bool is_of_another_rank(int descriptor)
{
    return descriptor >= 0 && descriptor < owner_count && owners[descriptor] && owners[descriptor] != self.rank + 1;
}

/* A process would have had all its descriptors for itself. */
static void check_descriptors(bool has_failed)
{
    if (has_failed && errno == EMFILE && self.services)
        rmasim_rank_library.give_up("opens more files than `ulimit -n` allows one process");
}

static FILE *keep(FILE *file, bool is_standard)
{
    check_descriptors(!file);
    if (file && self.services) {
        stream_t *stream = self_checked(malloc(sizeof *stream));
        *stream = (stream_t){self.streams, file, is_standard};
        self.streams = stream;
        set_owner(is_standard ? -1 : file->_fileno, self.rank + 1);
    }
    return file;
}

/* Rank 0 alone has standard input. */
static int own_descriptor(int descriptor)
{
    static int nothing = -1;
    if (descriptor != STDIN_FILENO || self.rank == 0)
        return descriptor;
    return nothing >= 0 ? nothing : (nothing = LIBC(open)("/dev/null", O_RDONLY));
}

static const char *own_path(const char *path)
{
    return self.rank > 0 && path && (strcmp(path, "/dev/stdin") == 0 || strcmp(path, "/dev/fd/0") == 0) ? "/dev/null"
                                                                                                        : path;
}

/* If the descriptor is closed, libc's own stream fails just as well. */
static void open_standard(FILE **variable, int descriptor, const char *mode, int buffering)
{
    FILE *file = keep(LIBC(fdopen)(own_descriptor(descriptor), mode), true);
    if (file && buffering != _IOFBF)
        setvbuf(file, NULL, buffering, 0);
    if (file)
        *variable = file;
}

void streams_open(void)
{
    open_standard(&stdin, STDIN_FILENO, "r", _IOFBF);
    /* As on a terminal, so that ranks' lines neither mix nor wait for the end. */
    open_standard(&stdout, STDOUT_FILENO, "w", _IOLBF);
    open_standard(&stderr, STDERR_FILENO, "w", _IONBF);
}

/* libc takes time in the number of all ranks' streams to close one, so the standard ones are only cut off. */
static int close_stream(stream_t **link)
{
    stream_t stream = **link;
    free(*link);
    *link = stream.next;
    if (!stream.is_standard) {
        set_owner(stream.file->_fileno, 0);
        return LIBC(fclose)(stream.file);
    }
    int result = LIBC(fflush)(stream.file);
    stream.file->_fileno = -1;
    return result;
}

void streams_close(void)
{
    while (self.streams)
        close_stream(&self.streams);
}

REPLACEMENT int fclose(FILE *file)
{
    for (stream_t **link = &self.streams; *link; link = &(*link)->next)
        if ((*link)->file == file)
            return close_stream(link);
    return LIBC(fclose)(file);
}

REPLACEMENT int fflush(FILE *file)
{
    if (file)
        return LIBC(fflush)(file);
    int result = 0;
    for (const stream_t *stream = self.streams; stream; stream = stream->next)
        if (__fwriting(stream->file) && LIBC(fflush)(stream->file) != 0)
            result = EOF;
    return result;
}

REPLACEMENT FILE *fopen(const char *path, const char *mode)
{
    return keep(LIBC(fopen)(own_path(path), mode), false);
}

REPLACEMENT FILE *fdopen(int descriptor, const char *mode)
{
    return keep(LIBC(fdopen)(own_descriptor(descriptor), mode), descriptor <= STDERR_FILENO);
}

REPLACEMENT FILE *fmemopen(void *memory, size_t bytes, const char *mode)
{
    return keep(LIBC(fmemopen)(memory, bytes, mode), false);
}

REPLACEMENT FILE *tmpfile(void)
{
    return keep(LIBC(tmpfile)(), false);
}

REPLACEMENT int open(const char *path, int flags, ...)
{
    va_list list;
    va_start(list, flags);
    mode_t mode = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE ? va_arg(list, mode_t) : 0;
    va_end(list);
    int descriptor = LIBC(open)(own_path(path), flags, mode);
    check_descriptors(descriptor < 0);
    set_owner(descriptor, self.rank + 1);
    return descriptor;
}

REPLACEMENT FILE *fopen64(const char *path, const char *mode) __attribute__((alias("fopen")));
REPLACEMENT FILE *tmpfile64(void) __attribute__((alias("tmpfile"), malloc));
REPLACEMENT int open64(const char *path, int flags, ...) __attribute__((alias("open")));

REPLACEMENT int close(int descriptor)
{
    if (descriptor >= 0 && descriptor <= STDERR_FILENO && self.services)
        rmasim_rank_library.give_up("closes a standard descriptor");
    if (descriptor == fileno(stdin) && self.rank > 0)
        return 0;
    /* This rank has closed it before, and the number has gone to another. */
    if (is_of_another_rank(descriptor)) {
        errno = EBADF;
        return -1;
    }
    for (const stream_t *stream = self.streams; stream; stream = stream->next)
        if (descriptor >= 0 && stream->file->_fileno == descriptor)
            stream->file->_fileno = -1;
    set_owner(descriptor, 0);
    return LIBC(close)(descriptor);
}

REPLACEMENT off_t lseek(int descriptor, off_t offset, int whence)
{
    return LIBC(lseek)(own_descriptor(descriptor), offset, whence);
}

REPLACEMENT off_t lseek64(int descriptor, off_t offset, int whence) __attribute__((alias("lseek"), nothrow, leaf));

REPLACEMENT int isatty(int descriptor)
{
    return LIBC(isatty)(own_descriptor(descriptor));
}

/* Such as /dev/urandom and /dev/zero. */
static bool is_endless(int descriptor)
{
    const unsigned memory_devices = 1;
    struct stat file;
    return fstat(descriptor, &file) == 0 && S_ISCHR(file.st_mode) && major(file.st_rdev) == memory_devices;
}

/* The carrier's timer may cut those reads short. */
/* The carrier's timer may cut a transfer short. `call` goes on from `done` bytes, for as long as `may_go_on`. */
#define TRANSFER_ALL(call, may_go_on) \
    ({ \
        size_t done = 0; \
        ssize_t more; \
        do \
            more = (call); \
        while (more > 0 && (done += more) < bytes && (may_go_on)); \
        done ? (ssize_t)done : more; \
    })

REPLACEMENT ssize_t read(int descriptor, void *data, size_t bytes)
{
    return TRANSFER_ALL(LIBC(read)(own_descriptor(descriptor), (char *)data + done, bytes - done),
                        is_endless(descriptor));
}

REPLACEMENT ssize_t getrandom(void *data, size_t bytes, unsigned flags)
{
    return TRANSFER_ALL(LIBC(getrandom)((char *)data + done, bytes - done, flags), true);
}

REPLACEMENT ssize_t write(int descriptor, const void *data, size_t bytes)
{
    return TRANSFER_ALL(LIBC(write)(descriptor, (const char *)data + done, bytes - done), true);
}

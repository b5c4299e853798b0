#include "recorder/recorder.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BUFFER_BYTES = 256 * 1024 };

/* Not stdio's buffer, which a child of the program would write once more. */
static struct {
    int file;
    char path[PATH_MAX];
    uint8_t *buffer;
    size_t used, capacity;
} part = {.file = -1};

void out_of_memory(void)
{
    fputs("rmasim: the recorder is out of memory\n", stderr);
    abort();
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        out_of_memory();
    return memory;
}

bool part_is_open(void)
{
    return part.file >= 0;
}

static void complain(void)
{
    fprintf(stderr, "rmasim: cannot write %s: %s\n", part.path, strerror(errno));
}

static void flush(void)
{
    for (size_t done = 0; done < part.used && part_is_open();) {
        ssize_t written = write(part.file, part.buffer + done, part.used - done);
        done += written > 0 ? written : 0;
        if (written < 0 && errno != EINTR) {
            complain();
            close(part.file);
            part.file = -1;
        }
    }
    part.used = 0;
}

static void make_room(size_t bytes)
{
    if (part.used + bytes <= part.capacity)
        return;
    flush();
    if (bytes <= part.capacity)
        return;
    free(part.buffer);
    part.capacity = bytes > BUFFER_BYTES ? bytes : BUFFER_BYTES;
    part.buffer = allocate(part.capacity, 1);
}

bool part_open(int rank, int ranks)
{
    const char *folder = getenv(PART_VARIABLE);
    if (!folder) {
        fprintf(stderr, "rmasim: rank %d records nothing, as " PART_VARIABLE " does not name a folder\n", rank);
        return false;
    }
    mkdir(folder, S_IRWXU);
    snprintf(part.path, sizeof part.path, PART_NAME, folder, rank);
    part.file = open(part.path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
    if (!part_is_open()) {
        bool is_taken = errno == EEXIST;
        complain();
        snprintf(part.path, sizeof part.path, PART_CLASH, folder);
        if (is_taken)
            mkdir(part.path, S_IRWXU);
        return false;
    }
    part_head_t head = part_head(rank, ranks);
    make_room(sizeof head);
    memcpy(part.buffer, &head, part.used = sizeof head);
    flush();
    return part_is_open();
}

void part_write(const entry_t *entry)
{
    uint32_t size;
    make_room(sizeof size + entry_bound(entry));
    size = (uint32_t)entry_encode(entry, part.buffer + part.used + sizeof size);
    memcpy(part.buffer + part.used, &size, sizeof size);
    part.used += sizeof size + size;
}

void part_close(void)
{
    flush();
    if (part_is_open() && close(part.file) != 0)
        complain();
    part.file = -1;
}

void part_give_up(const char *cause)
{
    if (!part_is_open())
        return;
    entry_t entry = entry_of(ENTRY_GAVE_UP);
    entry.command.data_bytes = (int64_t)strlen(entry.text = cause);
    part_write(&entry);
    part_close();
}

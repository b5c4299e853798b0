#include "carrier/arena.h"

#include "carrier/limits.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* A block's offset suits any page size. */
enum { ALIGNMENT = 64 << 10 };

struct arena {
    int file;
    int64_t end;
    GTree *blocks; /* by offset */
    int64_t max_mappings;
    bool is_private;
};

static int compare_blocks(const void *left, const void *right, void *unused G_GNUC_UNUSED)
{
    int64_t one = ((const block_t *)left)->span.offset, other = ((const block_t *)right)->span.offset;
    return (one > other) - (one < other);
}

static void free_block(void *argument)
{
    block_t *block = argument;
    munmap(block->memory, block->span.bytes);
    g_free(block);
}

arena_t *arena_new(GError **error)
{
    /* Were a rank to shrink it, the engine would crash. */
    int file = memfd_create("rmasim", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0 || fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_SEAL) < 0) {
        (void)refuse(error, "cannot create shared memory: %s", g_strerror(errno));
        return NULL;
    }
    arena_t *arena = g_new(arena_t, 1);
    *arena = (arena_t){.file = file,
                       .blocks = g_tree_new_full(compare_blocks, NULL, free_block, NULL),
                       .max_mappings = limits_max_mappings()};
    return arena;
}

void arena_free(arena_t *arena)
{
    g_tree_unref(arena->blocks);
    close(arena->file);
    g_free(arena);
}

char *arena_path(const arena_t *arena)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), arena->file);
}

void arena_keep_private(arena_t *arena)
{
    arena->is_private = true;
}

block_t *arena_allocate(arena_t *arena, int64_t bytes)
{
    const int64_t largest = INT64_C(1) << 46, page = sysconf(_SC_PAGESIZE);
    if (bytes <= 0 || bytes > largest)
        return NULL;
    shared_span_t span = {arena->end, (bytes + page - 1) / page * page};
    int64_t end = span.offset + (span.bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->is_private && ftruncate(arena->file, end) < 0)
        return NULL;
    arena->end = end;
    const int access = PROT_READ | PROT_WRITE;
    void *memory = arena->is_private
                       ? mmap(NULL, span.bytes, access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                       : mmap(NULL, span.bytes, access, MAP_SHARED, arena->file, span.offset);
    if (memory == MAP_FAILED)
        return NULL;
    block_t *block = g_new(block_t, 1);
    *block = (block_t){span, memory, 1};
    g_tree_insert(arena->blocks, block, block);
    return block;
}

void arena_release(arena_t *arena, block_t *block)
{
    if (--block->references > 0)
        return;
    if (!arena->is_private)
        fallocate(arena->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, block->span.offset, block->span.bytes);
    g_tree_remove(arena->blocks, block);
}

block_t *arena_find(const arena_t *arena, shared_span_t span)
{
    GTreeNode *after = g_tree_upper_bound(arena->blocks, &(block_t){.span = span});
    GTreeNode *node = after ? g_tree_node_previous(after) : g_tree_node_last(arena->blocks);
    block_t *block = node ? g_tree_node_value(node) : NULL;
    return block && span.bytes > 0 && span.bytes <= block->span.bytes - (span.offset - block->span.offset) ? block
                                                                                                           : NULL;
}

bool arena_is_crowded(const arena_t *arena)
{
    return g_tree_nnodes(arena->blocks) > arena->max_mappings / 2;
}

/* This library is initialized before all others, and takes the constructors of private libraries away from the loader.
 * So their variables are still as the loader has made them when the engine takes its first copy. */
#include "rank/fibers/objects.h"

#include "rank/fibers/self.h"

#include <errno.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct {
    struct dl_phdr_info loaded;
    const char *name; /* without its folder */
    ElfW(Dyn) * dynamic;
    bool is_private, is_ours, is_ordered;
} object_t;

static struct {
    object_t *objects;
    routines_t *routines;
    extent_t *variables;
    code_t *code;
    int object_count, routine_count, variable_count, code_count;
} all;

/* Adds an element to an array, and gives its address. */
#define APPENDED(array, count) \
    ((array) = self_checked(reallocarray(array, (count) + 1, sizeof *(array))), &(array)[(count)++])

static const ElfW(Phdr) * find_segment(const object_t *object, unsigned type)
{
    for (int i = 0; i < object->loaded.dlpi_phnum; i++)
        if (object->loaded.dlpi_phdr[i].p_type == type)
            return &object->loaded.dlpi_phdr[i];
    return NULL;
}

static extent_t extent_of(const object_t *object, const ElfW(Phdr) * segment)
{
    return segment ? (extent_t){(char *)(object->loaded.dlpi_addr + segment->p_vaddr), segment->p_memsz}
                   : (extent_t){0};
}

static ElfW(Dyn) * find_entry(const object_t *object, int tag)
{
    for (ElfW(Dyn) *entry = object->dynamic; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry;
    return NULL;
}

static size_t value_of(const object_t *object, int tag)
{
    const ElfW(Dyn) *entry = find_entry(object, tag);
    return entry ? entry->d_un.d_val : 0;
}

/* The loader relocates some entries in place, and not others. */
static char *address_of(const object_t *object, int tag)
{
    uintptr_t value = value_of(object, tag), base = object->loaded.dlpi_addr;
    return (char *)(value && value < base ? value + base : value);
}

static int add_object(struct dl_phdr_info *loaded, size_t size, void *own_path)
{
    (void)size;
    const char *slash = strrchr(loaded->dlpi_name, '/');
    size_t folder_length = strrchr(own_path, '/') - (char *)own_path + 1;
    object_t *object = APPENDED(all.objects, all.object_count);
    *object = (object_t){.loaded = *loaded, .name = slash ? slash + 1 : loaded->dlpi_name};
    object->dynamic = (ElfW(Dyn) *)extent_of(object, find_segment(object, PT_DYNAMIC)).start;
    object->is_ours = strncmp(loaded->dlpi_name, own_path, folder_length) == 0;
    object->is_private = !object->is_ours && !fibers_share_library(object->name);
    return 0;
}

static void do_nothing(void)
{
}

static void disarm_constructors(const object_t *object)
{
    uintptr_t page = sysconf(_SC_PAGESIZE);
    extent_t table = extent_of(object, find_segment(object, PT_DYNAMIC));
    size_t before = (uintptr_t)table.start % page;
    if (mprotect(table.start - before, table.bytes + before, PROT_READ | PROT_WRITE) != 0)
        abort();
    ElfW(Dyn) *first = find_entry(object, DT_INIT), *others = find_entry(object, DT_INIT_ARRAYSZ);
    if (first)
        first->d_un.d_ptr = (uintptr_t)do_nothing - object->loaded.dlpi_addr;
    if (others)
        others->d_un.d_val = 0;
}

/* After those that it needs. */
static void add_routines(object_t *object)
{
    if (!object->is_private || object->is_ordered)
        return;
    object->is_ordered = true;
    const char *strings = address_of(object, DT_STRTAB);
    for (const ElfW(Dyn) *entry = object->dynamic; entry->d_tag != DT_NULL; entry++)
        for (int i = 1; entry->d_tag == DT_NEEDED && i < all.object_count; i++)
            if (strcmp(all.objects[i].name, basename(strings + entry->d_un.d_val)) == 0)
                add_routines(&all.objects[i]);
    *APPENDED(all.routines, all.routine_count) =
        (routines_t){.first = (constructor_t *)address_of(object, DT_INIT),
                     .constructors = (constructor_t **)address_of(object, DT_INIT_ARRAY),
                     .last = (destructor_t *)address_of(object, DT_FINI),
                     .destructors = (destructor_t **)address_of(object, DT_FINI_ARRAY),
                     .constructor_count = value_of(object, DT_INIT_ARRAYSZ) / sizeof(constructor_t *),
                     .destructor_count = value_of(object, DT_FINI_ARRAYSZ) / sizeof(destructor_t *)};
    /* The program's own are left to __libc_start_main. */
    if (object != all.objects)
        disarm_constructors(object);
}

__attribute__((constructor)) static void take_constructors(void)
{
    Dl_info own;
    dladdr((void *)take_constructors, &own);
    dl_iterate_phdr(add_object, (void *)own.dli_fname);
    for (int i = all.object_count - 1; i >= 0; i--)
        add_routines(&all.objects[i]);
}

const routines_t *objects_routines(int *count_p)
{
    *count_p = all.routine_count;
    return all.routines;
}

static void add_variable(void *start, size_t bytes)
{
    if (bytes)
        *APPENDED(all.variables, all.variable_count) = (extent_t){start, bytes};
}

static extent_t without_head(extent_t whole, extent_t head)
{
    uintptr_t start = (uintptr_t)whole.start, end = (uintptr_t)head.start + head.bytes;
    size_t cut = (uintptr_t)head.start <= start && start < end ? end - start : 0;
    return cut < whole.bytes ? (extent_t){whole.start + cut, whole.bytes - cut} : (extent_t){0};
}

/* What the loader has filled in never changes, since all symbols are bound at the start. */
static void add_data(const object_t *object, extent_t data)
{
    const size_t reserved_slots = 3;
    size_t slots = reserved_slots + value_of(object, DT_PLTRELSZ) / sizeof(ElfW(Rela));
    data = without_head(data, extent_of(object, find_segment(object, PT_GNU_RELRO)));
    data = without_head(data, (extent_t){address_of(object, DT_PLTGOT), slots * sizeof(void *)});
    add_variable(data.start, data.bytes);
}

static void add_segments(const object_t *object, const char *path)
{
    bool is_stateless = strcmp(object->name, "libm.so.6") == 0;
    for (int i = 0; i < object->loaded.dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->loaded.dlpi_phdr[i];
        if (segment->p_type == PT_TLS && (object->is_private || object->is_ours))
            add_variable(object->loaded.dlpi_tls_data, segment->p_memsz);
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_W && object->is_private)
            add_data(object, extent_of(object, segment));
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X && (object->is_private || is_stateless))
            *APPENDED(all.code, all.code_count) =
                (code_t){extent_of(object, segment), is_stateless ? NULL : path, object->loaded.dlpi_addr};
    }
}

static int by_address(const void *left, const void *right)
{
    uintptr_t one = (uintptr_t)((const extent_t *)left)->start, other = (uintptr_t)((const extent_t *)right)->start;
    return (one > other) - (one < other);
}

/* The linker moves those of libc's variables that the program names into the program's own data. */
static void merge_variables(void)
{
    qsort(all.variables, all.variable_count, sizeof *all.variables, by_address);
    extent_t *last = all.variables;
    for (const extent_t *next = last + 1; next < all.variables + all.variable_count; next++) {
        size_t distance = (uintptr_t)next->start - (uintptr_t)last->start;
        if (distance > last->bytes)
            *++last = *next;
        else if (distance + next->bytes > last->bytes)
            last->bytes = distance + next->bytes;
    }
    all.variable_count = (int)(last - all.variables) + 1;
}

void objects_describe(fiber_program_t *program)
{
    const char *program_path = realpath("/proc/self/exe", NULL);
    for (int i = 0; i < all.object_count; i++)
        add_segments(&all.objects[i], i == 0 ? program_path : all.objects[i].loaded.dlpi_name);
    void *const pointers[] = {rmasim_rank_library.state_pointers[0],
                              rmasim_rank_library.state_pointers[1],
                              &stdin,
                              &stdout,
                              &stderr,
                              &environ,
                              &optarg};
    int *const numbers[] = {&errno, &optind, &opterr, &optopt};
    for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++)
        add_variable(pointers[i], sizeof(void *));
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        add_variable(numbers[i], sizeof(int));
    merge_variables();
    program->variables = all.variables;
    program->variable_count = all.variable_count;
    program->code = all.code;
    program->code_count = all.code_count;
}

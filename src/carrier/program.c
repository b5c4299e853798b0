#include "carrier/program.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

typedef struct {
    const char *bytes;
    size_t length;
} image_t;

static bool mentions(image_t image, const char *text)
{
    return memmem(image.bytes, image.length, text, strlen(text)) != NULL;
}

/* Its path, or NULL. */
static const char *loader_of(image_t image)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    for (size_t i = 0; i < header->e_phnum && header->e_phoff < image.length; i++) {
        ElfW(Phdr) segment;
        size_t offset = header->e_phoff + i * sizeof segment;
        if (offset + sizeof segment > image.length)
            break;
        memcpy(&segment, image.bytes + offset, sizeof segment);
        if (segment.p_type == PT_INTERP && segment.p_offset < image.length &&
            memchr(image.bytes + segment.p_offset, '\0', image.length - segment.p_offset))
            return image.bytes + segment.p_offset;
    }
    return NULL;
}

static bool check_binary(const char *name, image_t image, GError **error)
{
    if (image.length < sizeof(ElfW(Ehdr)) || image.bytes[EI_CLASS] != ELFCLASS64)
        return refuse(error, "%s is not a 64-bit program: rebuild it with mpicc.mpich", name);
    if (!loader_of(image) && mentions(image, "libsimgrid.so"))
        return refuse(error, "%s was built by smpicc: rebuild it with mpicc.mpich", name);
    if (!loader_of(image) || (!mentions(image, "libmpi") && mentions(image, "MPIR_Err_create_code")))
        return refuse(error, "%s is linked statically: rebuild it with mpicc.mpich, without -static or -static-mpi",
                      name);
    return true;
}

char *program_find(const char *name, bool *is_script_p, GError **error)
{
    g_autofree char *path = strchr(name, '/') ? g_strdup(name) : g_find_program_in_path(name);
    if (!path)
        path = g_strconcat("./", name, NULL);
    bool is_folder = g_file_test(path, G_FILE_TEST_IS_DIR);
    if (is_folder || access(path, X_OK) < 0) {
        (void)refuse(error, "cannot run %s: %s", name, g_strerror(is_folder ? EISDIR : errno));
        return NULL;
    }
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, error);
    if (!file)
        return NULL;
    image_t image = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    *is_script_p = image.length < SELFMAG || memcmp(image.bytes, ELFMAG, SELFMAG) != 0;
    return *is_script_p || check_binary(name, image, error) ? g_steal_pointer(&path) : NULL;
}

/* LD_PRELOAD has no way to quote a space or a colon, so such a folder goes by its descriptor. That must outlast an exec
 * of this process. */
static char *preloadable(const char *folder)
{
    if (!strpbrk(folder, " :;$"))
        return g_strdup(folder);
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), open(folder, O_PATH));
}

/* See rank/runtime/loading.h. */
static char **put_shims_first(char **environment, const char *folder)
{
    const char *others = g_environ_getenv(environment, "LD_LIBRARY_PATH");
    g_autofree char *folders = g_strjoin(":", folder, others && *others ? others : NULL, NULL);
    return g_environ_setenv(environment, "LD_LIBRARY_PATH", folders, TRUE);
}

char **program_environment(const program_t *program, int ranks, bool folds, const char *carrier_library)
{
    g_autofree char *folder = preloadable(program->library_folder), *size = g_strdup_printf("%d", ranks);
    const char *const libraries[] = {"libmpi-rmasim.so", program->looks_for_races ? "libraces.so" : NULL,
                                     folds ? "libfold.so" : NULL, carrier_library};
    g_autoptr(GString) preload = g_string_new(g_getenv("LD_PRELOAD"));
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (libraries[i])
            g_string_append_printf(preload, "%s%s/%s", preload->len ? ":" : "", folder, libraries[i]);
    char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload->str, TRUE);
    environment = put_shims_first(environment, folder);
    /* Packaged bindings load UCX, which nothing here uses. It would patch libc, and spin on the clock for each
     * function. */
    environment = g_environ_setenv(environment, "UCX_MEM_EVENTS", "no", FALSE);
    /* An idle thread that spins would count as computation. */
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", FALSE);
    environment = g_environ_setenv(environment, "OMP_NUM_THREADS", "1", FALSE);
    return g_environ_setenv(environment, "PMI_SIZE", size, TRUE);
}

typedef enum { NO_MPI, OPEN_MPI, OTHER_MPI } library_t;

static library_t library_named_in(image_t text)
{
    if (mentions(text, "libmpi.so.40"))
        return OPEN_MPI;
    return mentions(text, "libmpich.so.") || mentions(text, "libmpi.so.") || mentions(text, "libmpi_abi.so.")
               ? OTHER_MPI
               : NO_MPI;
}

static library_t library_of(const char *name, const char *library_folder)
{
    const size_t usual_head = 1 << 20;
    bool is_script = true;
    g_autofree char *path = program_find(name, &is_script, NULL), *listing = NULL;
    g_autoptr(GMappedFile) file = path && !is_script ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    if (!file)
        return NO_MPI;
    image_t image = {g_mapped_file_get_contents(file), g_mapped_file_get_length(file)};
    library_t named = library_named_in((image_t){image.bytes, MIN(image.length, usual_head)});
    if (named != NO_MPI)
        return named;
    /* It may need MPI through another library, as ldd would show. */
    g_auto(GStrv) environment = put_shims_first(g_get_environ(), library_folder);
    g_spawn_sync(NULL, (char *[]){(char *)loader_of(image), "--list", path, NULL}, environment,
                 G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &listing, NULL, NULL, NULL);
    return listing ? library_named_in((image_t){listing, strlen(listing)}) : NO_MPI;
}

bool program_uses_open_mpi(char **command, const char *library_folder)
{
    const int most_words = 16;
    library_t found = NO_MPI;
    for (int i = 0; i < most_words && command[i] && found == NO_MPI; i++)
        found = library_of(command[i], library_folder);
    return found == OPEN_MPI;
}

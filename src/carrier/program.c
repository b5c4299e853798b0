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

static bool has_loader(image_t image)
{
    const ElfW(Ehdr) *header = (const void *)image.bytes;
    for (size_t i = 0; i < header->e_phnum && header->e_phoff < image.length; i++) {
        ElfW(Phdr) segment;
        size_t offset = header->e_phoff + i * sizeof segment;
        if (offset + sizeof segment > image.length)
            break;
        memcpy(&segment, image.bytes + offset, sizeof segment);
        if (segment.p_type == PT_INTERP)
            return true;
    }
    return false;
}

static bool check_binary(const char *name, image_t image, GError **error)
{
    if (image.length < sizeof(ElfW(Ehdr)) || image.bytes[EI_CLASS] != ELFCLASS64)
        return refuse(error, "%s is not a 64-bit program: rebuild it with mpicc.mpich", name);
    if (!has_loader(image) && mentions(image, "libsimgrid.so"))
        return refuse(error, "%s was built by smpicc: rebuild it with mpicc.mpich", name);
    if (!has_loader(image) || (!mentions(image, "libmpi") && mentions(image, "MPIR_Err_create_code")))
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
    if (!strpbrk(folder, " :$"))
        return g_strdup(folder);
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), open(folder, O_PATH));
}

char **program_environment(const program_t *program, int ranks, bool folds, const char *carrier_library)
{
    g_autofree char *folder = preloadable(program->library_folder), *size = g_strdup_printf("%d", ranks);
    const char *const libraries[] = {"libmpich.so.12", "libmpi.so.12", folds ? "libfold.so" : NULL, carrier_library};
    /* The user's own come first, so that a profiling tool sees the calls. */
    g_autoptr(GString) preload = g_string_new(g_getenv("LD_PRELOAD"));
    for (size_t i = 0; i < G_N_ELEMENTS(libraries); i++)
        if (libraries[i])
            g_string_append_printf(preload, "%s%s/%s", preload->len ? ":" : "", folder, libraries[i]);
    char **environment = g_environ_setenv(g_get_environ(), "LD_PRELOAD", preload->str, TRUE);
    /* An idle thread that spins would count as computation. */
    environment = g_environ_setenv(environment, "OMP_WAIT_POLICY", "passive", FALSE);
    environment = g_environ_setenv(environment, "OMP_NUM_THREADS", "1", FALSE);
    return g_environ_setenv(environment, "PMI_SIZE", size, TRUE);
}

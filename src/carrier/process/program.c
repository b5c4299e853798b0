#include "carrier/process/program.h"

#include <errno.h>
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

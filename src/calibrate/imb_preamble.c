/* What IMB prints above its tables: which of its programs ran, of which release, and with which options. Several of the
 * programs give their tables the same titles. */
#include "calibrate/reader.h"

/* From this release on, Uniband and Biband keep more messages in flight. */
enum { WIDE_YEAR = 2021, WIDE_UPDATE = 2, WIDE_WINDOW = 256 };

static const char *const off[] = {"off", "no", "disable", "false", "0", NULL};
static const char *const on[] = {"on", "yes", "enable", "true", "1", NULL};

/* They change what is timed. */
static const struct {
    const char *name;
    const char *const *defaults;
} options[] = {{"-off_cache", (const char *const[]){NULL}},
               {"-root_shift", off},
               {"-msg_pause", off},
               {"-sync", on},
               {"-red_data_type", (const char *const[]){"float", NULL}},
               {"-contig_type", (const char *const[]){"base", NULL}}};

static void read_banner(table_reader_t *reader, const char *release)
{
    char *rest;
    int64_t year = g_ascii_strtoll(release, &rest, 10), update = *rest == '.' ? g_ascii_strtoll(rest + 1, NULL, 10) : 0;
    reader_end_table(reader);
    reader->imb =
        (imb_job_t){.window = year > WIDE_YEAR || (year == WIDE_YEAR && update >= WIDE_UPDATE) ? WIDE_WINDOW : 0,
                    .is_on_gpu = strstr(release, "(GPU)") != NULL,
                    .other_program = strstr(release, "MPI-2 part") ? IMB_EXT
                                     : strstr(release, "P2P part")
                                         ? "IMB-P2P, which also times the use of its buffers: run IMB-MPI1"
                                         : NULL};
}

static bool read_options(table_reader_t *reader, const char *line, GError **error)
{
    g_auto(GStrv) words = g_strsplit_set(line, " =", -1);
    for (char **word = words; word[0] && word[1]; word++) {
        if (g_str_equal(*word, "-mem_alloc_type"))
            reader->imb.is_on_gpu = !g_str_equal(word[1], "cpu") && !g_str_equal(word[1], "host");
        for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
            if (g_str_equal(*word, options[i].name) && !g_strv_contains(options[i].defaults, word[1]))
                reader_note(reader, lines_number(reader->lines),
                            "calibration has no model of %s %.20s, and takes this run for one without it: better "
                            "measure again",
                            *word, word[1]);
    }
    return reader_count(reader, line, "-window_size", TABLES_MAX_WINDOW, &reader->imb.window, error);
}

bool imb_read_preamble(table_reader_t *reader, const char *heading, GError **error)
{
    static const char name[] = "(R) MPI Benchmarks ";
    const char *banner = strstr(heading, name);
    if (banner && strstr(banner, " part"))
        read_banner(reader, banner + strlen(name));
    else if (strstr(heading, "All processes entering MPI_Finalize"))
        reader->imb = (imb_job_t){0};
    else if (strstr(heading, "Calling sequence was"))
        reader->imb.is_in_command = true;
    else if (strstr(heading, "Benchmarks to run") || strstr(heading, "# Benchmarking "))
        reader->imb.is_in_command = false;
    else if (reader->imb.is_in_command)
        return read_options(reader, heading, error);
    return true;
}

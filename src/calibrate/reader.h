/* What the readers of OSU's and of IMB's output share. A table is a title, headings that begin with `#`, a line that
 * names the columns, and rows. */
#ifndef RMASIM_CALIBRATE_READER_H
#define RMASIM_CALIBRATE_READER_H

#include "base/lines.h"
#include "calibrate/tables.h"

typedef enum { OMITTED_EMPTY, OMITTED_ZERO, OMITTED_BROKEN, OMITTED_STRAY, OMISSION_COUNT } omission_t;

#define IMB_EXT "IMB-EXT, which synchronizes by fences: run IMB-RMA"

/* What the preamble of IMB's current run has said. */
typedef struct {
    const char *other_program; /* NULL for IMB-MPI1 and IMB-RMA */
    int window;                /* 0 for the default */
    bool is_on_gpu, is_in_command;
} imb_job_t;

typedef struct {
    lines_t *lines;
    rank_layout_t layout;
    int barrier_ranks;
    GPtrArray *tables, *notes;
    int rows;       /* that were taken */
    GString *label; /* what stood before the last heading */
    imb_job_t imb;

    struct {
        experiment_t experiment; /* its benchmark is NULL outside a table, and its ranks are 0 until they are known */
        int title_line;          /* also of a table that is passed over */
        bool has_sync, has_flavor;
        bool may_be_on_gpu; /* its title says so, and no heading has said otherwise */
        int idle_ranks;
        int columns, value_column;     /* of IMB */
        bool has_columns, interrupted; /* the heading has ended; other text has come since the last row */
        int64_t last_bytes;            /* -1 before the first row */
        bool has_rows, is_questioned;  /* one was taken; there is a note on its hosts */
        struct {
            int count, line; /* of the first */
        } omitted[OMISSION_COUNT];
    } table;
} table_reader_t;

/* The benchmark with that title begins a table. Any other is passed over, and then it is false. */
bool reader_begin_table(table_reader_t *reader, const benchmark_t *benchmarks, size_t count, const char *title);

/* Notes what was left out of it. */
void reader_end_table(table_reader_t *reader);

/* Adds "FILE:LINE: ..." to the notes. */
void reader_note(table_reader_t *reader, int line, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Counts the current line as a row that is not used. A table gets one note for each reason. */
void reader_leave_out(table_reader_t *reader, omission_t why);

/* Leaves the table, with a note that calibration has no model of `what`. */
void reader_pass_over(table_reader_t *reader, const char *what);

/* Reads the number that follows `label`, if the heading has that. */
bool reader_count(table_reader_t *reader, const char *heading, const char *label, int most, int *count_p,
                  GError **error);

/* Places the ranks. It passes over a table that needs a layout and has none. */
bool reader_begin_rows(table_reader_t *reader, GError **error);

bool reader_figure(table_reader_t *reader, const char *word, double *value_p, GError **error);
bool reader_add_row(table_reader_t *reader, row_t row, GError **error);

static inline char *text_after(char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static inline bool text_is_made_of(const char *word, const char *characters)
{
    return word && *word && word[strspn(word, characters)] == '\0';
}

/* osu.c and imb.c. Lines come without labels, and with single blanks. */
void osu_begin_table(table_reader_t *reader, char *title);
bool osu_read_line(table_reader_t *reader, char *line, GError **error);
void imb_begin_table(table_reader_t *reader, const char *title);
bool imb_read_line(table_reader_t *reader, char *line, GError **error);

/* imb_preamble.c. It sees each line that has a `#`, from there on. */
bool imb_read_preamble(table_reader_t *reader, const char *heading, GError **error);

#endif

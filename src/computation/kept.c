#include "computation/kept.h"

#include "base/output.h"
#include "computation/heading.h"
#include "computation/noise.h"

#include <inttypes.h>

#define FORMAT "rmasim-computation"
enum { VERSION = 1, BLOCK_BURSTS = 4096 };

typedef struct {
    double time, far_time; /* of all comparisons; the differences of those that were far apart */
    int64_t count, far_count;
} agreement_t;

struct kept {
    int ranks, count;
    GPtrArray *blocks;         /* of BLOCK_BURSTS each, which never move */
    GHashTable *own;           /* the bursts, by key and rank */
    GHashTable *moving;        /* by key, those that may move; NULL for a key that several ranks have */
    GHashTable *agreements;    /* of agreement_t, by the bursts' `end` */
    double least, above_least; /* sums over the judged bursts: their times, and how far the other passes were above */
};

static guint hash_own(const void *argument)
{
    const kept_burst_t *burst = argument;
    return (guint)burst->key + (guint)burst->rank * 0x9e3779b1U;
}

static gboolean is_same_own(const void *left, const void *right)
{
    const kept_burst_t *a = left, *b = right;
    return a->key == b->key && a->rank == b->rank;
}

kept_t *kept_new(int ranks)
{
    kept_t *kept = g_new(kept_t, 1);
    *kept = (kept_t){.ranks = ranks,
                     .blocks = g_ptr_array_new_with_free_func(g_free),
                     .own = g_hash_table_new(hash_own, is_same_own),
                     .moving = g_hash_table_new(g_int64_hash, g_int64_equal),
                     .agreements = g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return kept;
}

void kept_free(kept_t *kept)
{
    g_hash_table_unref(kept->own);
    g_hash_table_unref(kept->moving);
    g_hash_table_unref(kept->agreements);
    g_ptr_array_unref(kept->blocks);
    g_free(kept);
}

static kept_burst_t *burst_at(const kept_t *kept, int index)
{
    return (kept_burst_t *)kept->blocks->pdata[index / BLOCK_BURSTS] + index % BLOCK_BURSTS;
}

kept_burst_t *kept_find(const kept_t *kept, uint64_t key, int rank)
{
    kept_burst_t *own = g_hash_table_lookup(kept->own, &(kept_burst_t){.key = key, .rank = rank});
    return own ? own : g_hash_table_lookup(kept->moving, &key);
}

bool kept_add(kept_t *kept, const kept_burst_t *burst)
{
    if (kept->count == KEPT_MAX_BURSTS)
        return false;
    if (kept->count % BLOCK_BURSTS == 0)
        g_ptr_array_add(kept->blocks, g_new(kept_burst_t, BLOCK_BURSTS));
    kept_burst_t *added = burst_at(kept, kept->count++);
    *added = *burst;
    g_hash_table_add(kept->own, added);
    if (added->may_move)
        g_hash_table_insert(kept->moving, &added->key, g_hash_table_contains(kept->moving, &added->key) ? NULL : added);
    return true;
}

simtime_t kept_gross_difference(const kept_burst_t *burst, simtime_t time)
{
    const double far_ratio = 2.5, slack = 5 * SIMTIME_US;
    simtime_t shorter = MIN(time, burst->time), longer = MAX(time, burst->time);
    return (double)longer > far_ratio * (double)shorter + slack ? longer - shorter : 0;
}

/* Interrupts make a few bursts far longer, the more so the shorter they are. */
bool kept_compare(kept_t *kept, const kept_burst_t *burst, simtime_t time)
{
    const double most_far_share = 0.15, slack_each = 0.5 * SIMTIME_US;
    const int least_far_count = 3;
    agreement_t *agreement = g_hash_table_lookup(kept->agreements, GUINT_TO_POINTER(burst->end));
    if (!agreement)
        g_hash_table_insert(kept->agreements, GUINT_TO_POINTER(burst->end), agreement = g_new0(agreement_t, 1));
    simtime_t difference = kept_gross_difference(burst, time);
    agreement->time += (double)MAX(time, burst->time);
    agreement->count++;
    agreement->far_time += (double)difference;
    agreement->far_count += difference > 0;
    return agreement->far_count < least_far_count || agreement->far_time <= most_far_share * agreement->time +
                                                                                slack_each * (double)agreement->count +
                                                                                (double)noise_limit(0);
}

void kept_measure_again(kept_burst_t *burst, simtime_t time)
{
    float longer = (float)MAX(time, burst->time);
    burst->next_least = burst->passes == 1 ? longer : MIN(burst->next_least, longer);
    burst->sum += (float)(burst->passes == 1 ? burst->time + time : time);
    burst->time = MIN(burst->time, time);
    burst->passes++;
}

void kept_judge(kept_t *kept, kept_burst_t *burst, simtime_t suspect)
{
    float least = (float)burst->time, mean_of_others = (burst->sum - least) / (float)(burst->passes - 1);
    simtime_t to_next = (simtime_t)(burst->next_least - least), to_mean = (simtime_t)(mean_of_others - least);
    kept->least += least;
    kept->above_least += MIN((double)to_mean, least);
    simtime_t usual = (simtime_t)(least * kept->above_least / MAX(kept->least, 1));
    burst->doubt = CLAMP(MAX(to_next, MIN(suspect, MAX(to_mean, usual))), 0, burst->time);
}

static bool print_bursts(gzFile file, void *argument, GError **error G_GNUC_UNUSED)
{
    const kept_t *kept = argument;
    bool is_written = gzprintf(file, FORMAT " %d\nranks %d\nbursts %d\n", VERSION, kept->ranks, kept->count) > 0;
    for (int i = 0; is_written && i < kept->count; i++) {
        const kept_burst_t *burst = burst_at(kept, i);
        is_written = gzprintf(file, "%d %" PRIx64 " %x %d %" PRId64 " %" PRId64 " %d\n", burst->rank, burst->key,
                              burst->end, burst->may_move, burst->time, burst->doubt, burst->passes) > 0;
    }
    return is_written;
}

bool kept_write(const kept_t *kept, const char *path, GError **error)
{
    return output_print(path, print_bursts, (void *)kept, error);
}

uint64_t kept_digest(const kept_t *kept)
{
    const uint64_t fnv_prime = 0x100000001b3;
    uint64_t digest = 0;
    for (int i = 0; i < kept->count; i++)
        digest = (((digest ^ burst_at(kept, i)->key) * fnv_prime) ^ (uint64_t)burst_at(kept, i)->time) * fnv_prime;
    return digest;
}

static bool read_count(lines_t *lines, const char *name, guint64 most, guint64 *count_p, GError **error)
{
    char *line = lines_next(lines, error);
    if (!line)
        return !*error && refuse(error, "%s: it ends before its line \"%s N\"", lines_path(lines), name);
    return (g_str_equal(heading_take_word(&line), name) &&
            g_ascii_string_to_unsigned(line, 10, 0, most, count_p, NULL)) ||
           lines_refuse(lines, error, "expected \"%s N\", with N up to %" G_GUINT64_FORMAT, name, most);
}

static bool read_burst(kept_t *kept, const lines_t *lines, char *line, GError **error)
{
    const struct {
        const char *name;
        guint base;
        guint64 most;
    } fields[] = {{"rank", 10, kept->ranks - 1},
                  {"key", 16, G_MAXUINT64},
                  {"end", 16, G_MAXUINT32},
                  {"mobility", 10, 1},
                  {"time", 10, SIMTIME_LIMIT},
                  {"doubt", 10, SIMTIME_LIMIT},
                  {"number of passes", 10, G_MAXUINT16}};
    const size_t required = 6;
    guint64 values[G_N_ELEMENTS(fields)] = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(fields) && (i < required || *line); i++)
        if (!g_ascii_string_to_unsigned(heading_take_word(&line), fields[i].base, 0, fields[i].most, &values[i], NULL))
            return lines_refuse(lines, error, "the burst's %s is missing, no number or out of range", fields[i].name);
    kept_burst_t burst = {.rank = (int32_t)values[0],
                          .key = values[1],
                          .end = (uint32_t)values[2],
                          .may_move = values[3],
                          .time = (simtime_t)values[4],
                          .doubt = (simtime_t)values[5],
                          .passes = (uint16_t)MAX(1, values[6])};
    if (*line)
        return lines_refuse(lines, error, "a burst has only %zu numbers", G_N_ELEMENTS(fields));
    if (g_hash_table_contains(kept->own, &burst))
        return lines_refuse(lines, error, "rank %d has a burst of this key already", burst.rank);
    return kept_add(kept, &burst);
}

kept_t *kept_read(const char *path, int ranks, GError **error)
{
    g_autoptr(lines_t) lines = heading_open(path, FORMAT, VERSION, "rmasim run --keep-computation", error);
    guint64 its_ranks = 0, count = 0;
    if (!lines || !read_count(lines, "ranks", G_MAXINT, &its_ranks, error))
        return NULL;
    if (its_ranks != (guint64)ranks) {
        lines_refuse(lines, error,
                     "it holds the computation of %d ranks, and this run has %d: keep it anew with --keep-computation",
                     (int)its_ranks, ranks);
        return NULL;
    }
    if (!read_count(lines, "bursts", KEPT_MAX_BURSTS, &count, error))
        return NULL;
    g_autoptr(kept_t) kept = kept_new(ranks);
    for (char *line; !*error && (line = lines_next(lines, error));) {
        if (kept->count == (int)count)
            lines_refuse(lines, error, "there are more bursts than the %d that the file announces", (int)count);
        else
            read_burst(kept, lines, line, error);
    }
    if (!*error && kept->count < (int)count)
        lines_refuse(lines, error, "the file ends after %d of its %d bursts", kept->count, (int)count);
    return *error ? NULL : g_steal_pointer(&kept);
}

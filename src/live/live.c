#include "base/deadline.h"
#include "base/pages.h"
#include "base/units.h"
#include "command/calls.h"
#include "engine/cores.h"
#include "engine/poll_costs.h"
#include "live/accesses.h"
#include "live/behind.h"
#include "live/bursts.h"
#include "live/computing.h"
#include "live/foresight.h"
#include "live/memory.h"
#include "live/neighbourhood.h"
#include "live/next.h"
#include "live/orders.h"
#include "live/shortcuts.h"
#include "live/starvation.h"
#include "live/turn.h"

#include <signal.h>

/* What libc's clocks start from when runs must repeat: 1 January 2020. */
#define FIXED_EPOCH_NS INT64_C(1577836800000000000)

enum { LEAST_CHILDREN_NS = 1000000 };

static rank_t *rank_of(source_t *source, int rank)
{
    return &((live_t *)source)->ranks[rank];
}

static bool read_memory(source_t *source, int rank, place_t place, void *packed, int64_t bytes)
{
    return memory_read(rank_of(source, rank), place, packed, bytes);
}

static bool write_memory(source_t *source, int rank, place_t place, const void *packed, int64_t bytes, bool exposed)
{
    if (!exposed) {
        uint64_t address = behind_result_address(rank_of(source, rank), place.address);
        if (address != place.address && !address)
            return true;
        place.address = address;
        bursts_note_data(rank_of(source, rank), address, packed, bytes);
        loop_note_result(rank_of(source, rank), address, packed, bytes);
    }
    return memory_write(rank_of(source, rank), place, packed, bytes, exposed);
}

static void *share(source_t *source, int64_t bytes, shared_span_t *span_p)
{
    block_t *block = arena_allocate(((live_t *)source)->carrier->arena, bytes);
    if (block)
        *span_p = (shared_span_t){block->span.offset, bytes};
    return block ? block->memory : NULL;
}

static void release_shared(source_t *source, shared_span_t span)
{
    arena_t *arena = ((live_t *)source)->carrier->arena;
    arena_release(arena, arena_find(arena, span));
}

static void keep_completion(source_t *source, int rank, const completion_t *completion)
{
    neighbourhood_tell(rank_of(source, rank), NEWS_OF_MESSAGE, true);
    bursts_note_completion(rank_of(source, rank), completion);
    g_array_append_val(rank_of(source, rank)->completions, *completion);
}

static void tell(source_t *source, int rank, news_t news)
{
    neighbourhood_tell(rank_of(source, rank), news, true);
}

static void note_thread_done(source_t *source, int rank, command_kind_t kind)
{
    if (kind == COMMAND_WIN_CREATE || kind == COMMAND_WIN_FREE)
        neighbourhood_review(rank_of(source, rank));
}

static void expect(source_t *source, int rank, simtime_t time)
{
    const rank_t *expected = rank_of(source, rank);
    if (expected->stopped && expected->behind.kind == IN_STEP && !rank_has_queued(expected))
        CARRY(expected, expect, time);
}

static const char *name_site(source_t *source, unsigned site)
{
    return sites_name(((live_t *)source)->sites, site);
}

static const call_path_t *path_of_site(source_t *source, unsigned site)
{
    return sites_path(((live_t *)source)->sites, site);
}

/* A journal that cannot be read belongs to a rank that has died, or soon will. */
static void take_notes(source_t *source, int number, GByteArray *notes)
{
    const int64_t most_bytes = 1 << 30;
    rank_t *rank = rank_of(source, number);
    journal_t *journal = &rank->channel->journal;
    int64_t written = journal->written, taken = journal->taken;
    guint length = notes->len;
    if (!rank->attached || taken < 0 || written <= taken || written - taken > most_bytes - length)
        return;
    g_byte_array_set_size(notes, length + (guint)(written - taken));
    if (!CARRY(rank, copy, FROM_RANK, &(piece_t){journal->origin + taken, notes->data + length, written - taken}, 1))
        g_byte_array_set_size(notes, length);
    journal->taken = written;
}

static unsigned add_site(source_t *source, const char *callers, size_t bytes)
{
    unsigned site;
    return sites_add(((live_t *)source)->sites, callers, bytes, &site) ? site : 0;
}

static void locate_ranks(live_t *live, const job_setup_t *setup)
{
    int host_count;
    const host_t *hosts = topology_hosts(setup->topology, &host_count);
    g_autofree int *ranks_on = g_new0(int, host_count);
    for (int number = 0; number < setup->ranks; number++)
        ranks_on[setup->host_of[number]]++;
    for (int number = 0; number < setup->ranks; number++) {
        int host = setup->host_of[number];
        rank_t *rank = &live->ranks[number];
        *rank = (rank_t){.live = live,
                         .channel = live->carrier->ops->channel(live->carrier, number),
                         .number = number,
                         .cores = MAX(1, hosts[host].cores / ranks_on[host]),
                         .alone = ranks_on[host] == 1};
        memory_init(rank);
        live->carrier->roster->locations[number] =
            (location_t){.host = host, .cores = rank->cores, .alone = rank->alone};
        rank->channel->slowness = cores_slowness(setup, number);
        rank->channel->computing_since = NOT_COMPUTING;
        g_strlcpy(rank->channel->host_name, hosts[host].name, sizeof rank->channel->host_name);
    }
}

live_t *live_new(const job_setup_t *setup, carrier_t *carrier, bool exact, const measuring_t *measuring,
                 code_patterns_t *patterns)
{
    static const source_memory_t memory = {read_memory,
                                           write_memory,
                                           share,
                                           release_shared,
                                           neighbourhood_before_fetch,
                                           neighbourhood_before_update,
                                           neighbourhood_after_update};
    live_t *live = g_new(live_t, 1);
    *live = (live_t){.source = {.next = live_next,
                                .completed = keep_completion,
                                .entered = live_entered,
                                .thread_done = note_thread_done,
                                .news = tell,
                                .expect = carrier->is_in_process ? foresight_expect
                                          : setup->computes      ? NULL
                                                                 : expect,
                                .prepare = foresight_prepare,
                                .site_name = name_site,
                                .site_path = path_of_site,
                                .take_notes = take_notes,
                                .add_site = add_site,
                                .memory = &memory,
                                .caveats = g_ptr_array_new_with_free_func(g_free)},
                     .rank_count = setup->ranks,
                     .measures = setup->computes,
                     .exact = exact,
                     .running_freely = g_ptr_array_new(),
                     .ranks = pages_allocate(setup->ranks * sizeof(rank_t)),
                     .carrier = carrier,
                     .sites = sites_new(patterns, &carrier->roster->verdicts)};
    *carrier->roster = (roster_t){.ranks = setup->ranks,
                                  .measures = setup->computes,
                                  .is_raw = measuring->is_raw,
                                  .retimes = measuring->kept || measuring->factors,
                                  .poll_costs = poll_costs_of(setup->profile),
                                  .eager_limit = setup->profile->message_eager_limit,
                                  .epoch_ns = setup->computes ? g_get_real_time() * 1000 : FIXED_EPOCH_NS};
    locate_ranks(live, setup);
    neighbourhoods_init(live);
    shortcuts_init(live);
    bursts_init(live, measuring);
    return live;
}

source_t *live_source(live_t *live)
{
    return &live->source;
}

bool live_start(live_t *live, job_t *job, const program_t *program, int64_t fold_bytes, GError **error)
{
    live->job = job;
    for (int rank = 0; rank < live->rank_count; rank++)
        live->ranks[rank].actor = &job->actors[rank];
    roster_t *roster = live->carrier->roster;
    roster->fold_bytes = fold_bytes;
    roster->wants_notes = live->source.wants_notes;
    roster->is_lenient = live->source.is_lenient;
    if (!share(&live->source, SAMPLES_BYTES, &roster->samples) ||
        (fold_bytes && !share(&live->source, FOLD_BYTES, &roster->fold)))
        return refuse(error, "cannot map the ranks' shared memory; see `ulimit -v`");
    bool launched = live->carrier->ops->start(live->carrier, program, error);
    /* What comes before MPI_Init takes no simulated time, so all may do it at once. */
    for (int rank = 0; launched && live->measures && rank < live->rank_count; rank++)
        turn_begin(&live->ranks[rank], &(reply_t){0}, &(allowance_t){0});
    return launched;
}

static void append_last_call(live_t *live, rank_t *rank, GString *text)
{
    orders_drain(rank);
    const char *site = sites_name(live->sites, rank->last_site);
    if (rank->last_call != CALL_NONE && rank->last_call < CALL_COUNT)
        g_string_append_printf(text, "; its last call was %s%s%s", call_name(rank->last_call), site ? " at " : "",
                               site ? site : "");
}

static GError *describe_death(live_t *live, const failure_t *failure)
{
    const int signal_base = 128;
    rank_t *rank = &live->ranks[failure->rank];
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "rank %d ", failure->rank);
    if (failure->signal)
        g_string_append_printf(text, "was killed by signal %d (%s)", failure->signal, g_strsignal(failure->signal));
    else
        g_string_append_printf(text, "exited with status %d", failure->exit_status);
    if (failure->path)
        g_string_append_printf(text, " at %s",
                               sites_name(live->sites, sites_number(live->sites, failure->path, failure->offset)));
    if (failure->overflowed)
        g_string_append(text, ", since its stack has overflowed");
    if (!rank->finalized && !failure->signal)
        g_string_append(text, failure->called_init ? " without MPI_Finalize" : " before MPI_Init");
    if (!rank->finalized)
        append_last_call(live, rank, text);
    /* That is how a damaged heap shows. */
    if (failure->shares_heap && !failure->path && !failure->overflowed &&
        (failure->signal == SIGSEGV || failure->signal == SIGABRT))
        g_string_append(text,
                        ". If its heap is damaged, another rank may be to blame: --carrier process keeps them apart");
    return g_error_new_literal(RMASIM_ERROR, failure->signal ? signal_base + failure->signal : failure->exit_status,
                               text->str);
}

static void add_caveats(live_t *live)
{
    bool uses_mpi = false, has_folded = false, has_skipped = false, has_cold_sample = false, has_threads = false;
    bool has_waited_beside_threads = false;
    double children_ns = 0;
    for (const rank_t *rank = live->ranks; rank < live->ranks + live->rank_count; rank++) {
        uses_mpi |= rank->attached;
        has_threads |= rank->has_threads;
        has_waited_beside_threads |= rank->channel->has_waited_beside_threads != 0;
        has_folded |= rank->channel->has_folded != 0;
        has_cold_sample |= live->measures && rank->channel->has_cold_sample;
        children_ns += (double)rank->channel->children_ns;
        has_skipped |= rank->channel->has_skipped != 0;
    }
    GPtrArray *caveats = live->source.caveats;
    if (!uses_mpi)
        g_ptr_array_add(caveats, g_strdup("No rank called MPI_Init, so nothing was simulated."));
    shortcuts_add_caveat(live);
    neighbourhoods_add_caveat(live);
    computing_add_caveats(live);
    bursts_finish(live);
    if (live->measures && children_ns > LEAST_CHILDREN_NS)
        g_ptr_array_add(caveats, g_strdup_printf("Processes that the ranks started used %s of CPU time, which is not "
                                                 "counted.",
                                                 units_format(children_ns * 1e-9, UNIT_TIME).text));
    if (has_threads && live->measures)
        source_warn(&live->source,
                    "Threads of a rank were at work beside each other's MPI calls. Their computation then "
                    "has a core for each, and no uncertainty or passes. A wait of one thread for "
                    "another outside MPI is timed only roughly: too short if it sleeps, too long if it spins.");
    if (has_waited_beside_threads && !live->measures)
        source_warn(&live->source,
                    "A rank slept many times while its other threads ran. If it waited for them, the time "
                    "is too long and depends on this machine: use --compute measured.");
    if (has_waited_beside_threads && live->measures)
        source_warn(&live->source, "A rank slept, or waited with a time limit, while its other threads computed. What "
                                   "they did during its MPI calls is not counted, and what they did afterwards is "
                                   "spread over all its cores, so the time may be too short.");
    if (has_folded)
        g_ptr_array_add(caveats, g_strdup("Memory was folded, so the program's results are meaningless."));
    if (has_skipped)
        g_ptr_array_add(caveats, g_strdup("Marked loops were skipped, so the program's results are meaningless."));
    if (has_cold_sample)
        g_ptr_array_add(caveats,
                        g_strdup("The time may be far too long: a marked loop was measured on new pages, after "
                                 "another was skipped. Use --fold, or unmark the loop that fills the arrays."));
}

bool live_finish(live_t *live, GError **error)
{
    for (int rank = 0; rank < live->rank_count; rank++)
        if (!CARRY(&live->ranks[rank], await_exit))
            return deadline_check(error);
    add_caveats(live);
    const failure_t *failed = live->carrier->ops->first_failure(live->carrier);
    if (failed)
        g_propagate_error(error, describe_death(live, failed));
    return !failed;
}

/* The engine has said what each rank waits for in its call, but one that spins is in another call all the time. */
static void explain_spins(live_t *live)
{
    GArray *findings = live->job->findings;
    g_autofree bool *spins = g_new0(bool, live->rank_count);
    g_autoptr(GArray) first = g_array_new(FALSE, FALSE, sizeof(finding_t));
    finding_t finding;
    for (int rank = 0; rank < live->rank_count; rank++) {
        spins[rank] = loop_explain(&live->ranks[rank], &finding);
        if (!spins[rank])
            continue;
        starvation_explain(&live->ranks[rank], &finding);
        g_array_append_val(first, finding);
    }
    for (guint i = findings->len; i-- > 0;)
        if (spins[g_array_index(findings, finding_t, i).rank])
            g_array_remove_index(findings, i);
    g_array_prepend_vals(findings, first->data, first->len);
}

void live_abandon(live_t *live, GError **error)
{
    job_t *job = live->job;
    if ((*error)->code == STATUS_STUCK && !job->is_deadlocked)
        explain_spins(live);
    const failure_t *failed = live->carrier->ops->first_failure(live->carrier);
    failure_t failure = failed ? *failed : (failure_t){0};
    live->carrier->ops->end(live->carrier);
    /* A terminal's Ctrl-C kills the ranks too, and the user still wants to know where they were. */
    if (failed && !deadline_was_interrupted()) {
        g_clear_error(error);
        g_propagate_error(error, describe_death(live, &failure));
        g_array_set_size(job->findings, 0);
    } else if (live->culprit) {
        g_autoptr(GString) text = g_string_new((*error)->message);
        if ((*error)->code == STATUS_STUCK)
            g_string_append_printf(text, " while rank %d ran", live->culprit->number);
        append_last_call(live, live->culprit, text);
        g_free((*error)->message);
        (*error)->message = g_strdup(text->str);
    }
}

void live_free(live_t *live)
{
    live->carrier->ops->free(live->carrier);
    for (int rank = 0; rank < live->rank_count; rank++) {
        memory_clear(&live->ranks[rank]);
        accesses_clear(&live->ranks[rank]);
        g_free(live->ranks[rank].loop);
        orders_free(&live->ranks[rank].postponed);
        g_clear_pointer(&live->ranks[rank].sites, g_array_unref);
    }
    free(live->ranks);
    neighbourhoods_clear(live);
    shortcuts_clear(live);
    bursts_clear(live);
    g_ptr_array_unref(live->running_freely);
    g_clear_pointer(&live->warnings, g_hash_table_unref);
    sites_free(live->sites);
    g_ptr_array_unref(live->source.caveats);
    g_free(live);
}

#include "engine/loan.h"

#include "command/calls.h"

enum { SAMPLES = 16 };

struct loan {
    actor_t *lender;
    uint64_t address;
    int64_t bytes;
    unsigned call, site;
    unsigned char samples[SAMPLES][sizeof(uint64_t)]; /* of the buffer as it was lent, evenly apart */
};

/* The first sample is at the buffer's start. The words are aligned as in the buffer. */
static int64_t sample_spacing(const loan_t *loan)
{
    const int64_t word = sizeof(uint64_t);
    return (loan->bytes - word) / word / (SAMPLES - 1) * word;
}

static bool has_samples(const loan_t *loan)
{
    return loan->bytes >= (int64_t)sizeof loan->samples;
}

loan_t *loan_take(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    loan_t *loan = g_new(loan_t, 1);
    *loan = (loan_t){actor, command->address, command->bytes, command->call, command->site, {{0}}};
    layout_step_t step = {.count = SAMPLES, .stride = sample_spacing(loan), .length = sizeof *loan->samples};
    if (has_samples(loan))
        actor_read(actor, (place_t){loan->address, &step, 1}, loan->samples, sizeof loan->samples);
    return loan;
}

#define CHANGED "which MPI forbids. The changed data was sent, so the program's results may be wrong."

/* Only of the first. */
static void warn_of_change(const loan_t *loan)
{
    source_t *source = loan->lender->job->setup.source;
    for (guint i = 0; i < source->caveats->len; i++)
        if (g_str_has_suffix(source->caveats->pdata[i], CHANGED))
            return;
    const char *site = source->site_name(source, loan->site);
    g_ptr_array_add(source->caveats,
                    g_strdup_printf("Rank %d changed the buffer of %s%s%s before that was complete, " CHANGED,
                                    loan->lender->rank, call_name(loan->call), site ? " at " : "", site ? site : ""));
}

void loan_read(const loan_t *loan, void *to)
{
    actor_read(loan->lender, (place_t){.address = loan->address}, to, loan->bytes);
    for (int i = 0; has_samples(loan) && !loan->lender->job->error && i < SAMPLES; i++)
        if (memcmp((char *)to + i * sample_spacing(loan), loan->samples[i], sizeof *loan->samples) != 0)
            warn_of_change(loan);
}

void *loan_end(loan_t *loan)
{
    void *copy = actor_buffer(loan->lender, loan->bytes);
    if (copy)
        loan_read(loan, copy);
    g_free(loan);
    return copy;
}

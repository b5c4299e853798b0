/* A trace has no values, so it cannot show that the program's calls depended on them. These are the signs. */
#include "command/polls.h"
#include "trace/replay/reader.h"

typedef enum { SIGN_NONE, SIGN_ATOMIC, SIGN_REREAD, SIGN_POLLING, SIGN_CHOICE, SIGN_HOSTS } sign_t;

static const char *const explanations[] = {
    [SIGN_ATOMIC] = "fetching atomics, as in spin locks and work counters",
    [SIGN_REREAD] = "a loop on a fetched value",
    [SIGN_POLLING] = "a loop of polls",
    [SIGN_CHOICE] = "a choice of the first message or request",
    [SIGN_HOSTS] = "groups of ranks by host",
};

static bool is_read(const command_t *command)
{
    return command->kind == COMMAND_GET || (command_is_operation(command->kind) && command->reduction == REDUCE_NO_OP);
}

/* A loop that waits for a value has no other operation, and meets no other rank. */
static bool rereads(rank_state_t *state, const command_t *command)
{
    const int64_t most_flag_bytes = 64;
    const uint64_t mixer = 0x9e3779b97f4a7c15;
    int kind = command->kind;
    if (!command_is_known(kind) || command_family(kind) == FAMILY_LOCAL || kind == COMMAND_WAIT ||
        command_has(kind, TRAIT_PASSIVE))
        return false;
    uint64_t before = state->read;
    state->read = is_read(command) && command->bytes <= most_flag_bytes
                      ? ((command->object + 1) * mixer + command->peer) * mixer + command->displacement
                      : 0;
    return state->read && state->read == before;
}

static bool polls_on(rank_state_t *state, const command_t *command)
{
    const int64_t least_loop = 16;
    if (command->kind == COMMAND_POLL && !poll_reads_clock(command->call))
        state->polls = MIN(state->polls + MAX(command->poll_calls, 1), least_loop);
    else if (command_is_known(command->kind) && !command_has(command->kind, TRAIT_PASSES_TIME))
        state->polls = 0;
    return state->polls == least_loop;
}

static sign_t sign_of(rank_state_t *state, const command_t *command)
{
    call_t call = command->call;
    bool polls = polls_on(state, command);
    if (rereads(state, command))
        return SIGN_REREAD;
    if (command_has(command->kind, TRAIT_FETCHES) && !is_read(command))
        return SIGN_ATOMIC;
    if (polls)
        return SIGN_POLLING;
    if ((command->flags & FLAG_WILDCARD) || command->kind == COMMAND_CANCEL || call == CALL_Waitany ||
        call == CALL_Waitsome || call == CALL_Testany || call == CALL_Testsome)
        return SIGN_CHOICE;
    return call == CALL_Comm_split_type && !(command->flags & FLAG_BY_HOST) ? SIGN_HOSTS : SIGN_NONE;
}

void control_flow_note(reader_t *reader, const entry_t *entry)
{
    sign_t sign = sign_of(&reader->states[reader->rank], &entry->command);
    if (sign == SIGN_NONE || (reader->warned & 1U << sign))
        return;
    reader->warned |= 1U << sign;
    g_autofree char *name = g_filename_display_basename(lines_path(reader->lines));
    g_string_append_printf(reader->signs, "%s%s (%s:%d)", reader->signs->len ? "; " : "", explanations[sign], name,
                           lines_number(reader->lines));
}

void control_flow_warn(const reader_t *reader)
{
    if (reader->signs->len)
        g_ptr_array_add(reader->trace->source.caveats,
                        g_strdup_printf("The result may differ from a live run, as these replay as recorded: %s.",
                                        reader->signs->str));
}

#include "trace/format/print.h"

#include "trace/format/actions.h"

#include <inttypes.h>
#include <string.h>

/* printf would take most of a recording's time. */
static void add_number(GString *text, int64_t number)
{
    char digits[24], *end = digits + sizeof digits, *first = end;
    for (uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number; rest || first == end; rest /= 10)
        *--first = (char)('0' + rest % 10);
    if (number < 0)
        *--first = '-';
    g_string_append_len(text, first, end - first);
}

static void add_number_or(GString *text, int64_t number, int64_t special, const char *word)
{
    if (number == special)
        g_string_append(text, word);
    else
        add_number(text, number);
}

static void add_time(GString *text, simtime_t time)
{
    simtime_t unit = time % SIMTIME_US ? SIMTIME_NS : SIMTIME_US;
    add_number(text, time / unit);
    if (time % unit) {
        size_t point = text->len;
        add_number(text, unit + time % unit);
        text->str[point] = '.';
    }
    g_string_append(text, unit == SIMTIME_NS ? "ns" : "us");
}

static void add_text(GString *text, const char *plain, const char *allowed)
{
    g_string_append_uri_escaped(text, plain, allowed, TRUE);
}

static void add_word(GString *text, const char *plain)
{
    add_text(*plain ? text : g_string_append(text, "\"\""), plain, ":/+,()[]<>@");
}

static void add_list(GString *text, const int64_t *list, int64_t count, bool has_ranges)
{
    for (int64_t first = 0, last; first < count; first = last + 1) {
        for (last = first; has_ranges && last + 1 < count && list[last + 1] == list[last] + 1;)
            last++;
        last = last - first < 2 ? first : last;
        add_number(first ? g_string_append_c(text, ',') : text, list[first]);
        if (last > first)
            add_number(g_string_append_c(text, '-'), list[last]);
    }
}

static void add_pieces(GString *text, const int64_t *list, int64_t first, int64_t end)
{
    for (int64_t i = first; i < end; i++) {
        add_number(i > first ? g_string_append_c(text, ',') : text, list[2 * i]);
        add_number(g_string_append_c(text, ':'), list[2 * i + 1]);
    }
}

static int64_t number_of(field_t field, const command_t *command)
{
    switch (field) {
    case FIELD_TARGET:
    case FIELD_SOURCE:
        return command->peer;
    case FIELD_ROOT:
        return command->root;
    case FIELD_TAG:
    case FIELD_WANTED_TAG:
    case FIELD_JOIN_TAG:
        return command->tag;
    case FIELD_CHANNEL:
        return command->channel;
    case FIELD_THREAD:
        return command->thread;
    case FIELD_AWAITED:
        return command->awaited_thread;
    case FIELD_KEY:
        return command->key;
    case FIELD_LEVEL:
        return command->level;
    case FIELD_COLOR:
        return command->color;
    case FIELD_POLLS:
        return command->poll_calls;
    case FIELD_MESSAGE:
        return command->message;
    case FIELD_BYTES:
    case FIELD_SIZES:
        return command->bytes;
    case FIELD_DISPLACEMENT:
        return command->displacement;
    case FIELD_NEW:
    case FIELD_NEW_WIN:
        return command->new_object;
    case FIELD_WIN:
    case FIELD_COMM:
        return command->object;
    case FIELD_REQUEST:
        return command->request;
    case FIELD_REQUESTS:
        return command->list_count;
    case FIELD_TO:
        return command->send_count;
    case FIELD_FROM:
        return command->list_count - 2 * command->send_count;
    case FIELD_BLOCKS:
        return MAX(command->blocks, 1);
    case FIELD_TARGET_BLOCKS:
        return MAX(command->target_blocks, 1);
    case FIELD_RESULT_BLOCKS:
        return MAX(command->result_blocks, 1);
    case FIELD_OP:
        return command->reduction;
    case FIELD_TYPE:
        return command->element;
    case FIELD_CALL:
        return command->call;
    case FIELD_UNIT:
        return MAX(command->unit, 1);
    default:
        return 0;
    }
}

static void add_value(GString *text, field_t field, const entry_t *entry)
{
    const command_t *command = &entry->command;
    int64_t number = number_of(field, command);
    switch (field) {
    case FIELD_SOURCE:
    case FIELD_WANTED_TAG:
        add_number_or(text, number, field == FIELD_SOURCE ? ANY_PEER : ANY_TAG, "any");
        break;
    case FIELD_COLOR:
        add_number_or(text, number, NO_COLOR, "none");
        break;
    case FIELD_ADDRESS:
        add_number(text, (int64_t)command->address);
        break;
    case FIELD_RANKS:
    case FIELD_REQUESTS:
    case FIELD_SIZES:
        add_list(text, entry->list, command->list_count, field == FIELD_RANKS);
        if (!command->list_count)
            add_number_or(text, field == FIELD_SIZES ? number : -1, -1, "none");
        break;
    case FIELD_TO:
    case FIELD_FROM:
        add_pieces(text, entry->list, field == FIELD_TO ? 0 : number_of(FIELD_TO, command),
                   field == FIELD_TO ? number : command->list_count / 2);
        break;
    case FIELD_DURATION:
        add_time(text, command->duration);
        break;
    case FIELD_NAME: {
        g_autofree char *name = g_strndup(entry->text, command->data_bytes);
        add_word(text, name ? name : "");
        break;
    }
    case FIELD_OP:
    case FIELD_TYPE:
        g_string_append(text, field == FIELD_OP ? reduction_name(number) : element_name(number));
        break;
    case FIELD_CALL:
        g_string_append(text, number ? call_name(number) : "none");
        break;
    default:
        add_number(text, number);
    }
}

void print_header(GString *text, int version, int ranks)
{
    g_string_append_printf(text, TRACE_MAGIC " %d\nranks %d\n", version, ranks);
}

void print_caveat(GString *text, const char *sentence)
{
    add_text(g_string_append(text, "caveat "), sentence, " !\"$&'()*+,/:;<=>?@[]`");
    g_string_append_c(text, '\n');
}

bool print_entry(GString *text, int rank, const entry_t *entry, const char *site)
{
    const command_t *command = &entry->command;
    if (command->compute) {
        add_number(text, rank);
        add_time(g_string_append(text, " compute "), command->compute);
        if (command->flags & FLAG_STATED)
            g_string_append(text, " stated");
        if (command->thread && command->kind == COMMAND_COMPUTE)
            add_number(g_string_append(text, " thread="), command->thread);
        g_string_append_c(text, '\n');
    }
    const action_t *action = action_for(command);
    if (!action || command->kind == COMMAND_COMPUTE || (command->kind == COMMAND_WAIT && !command->list_count))
        return false;

    add_number(text, rank);
    g_string_append(g_string_append_c(text, ' '), action->name);
    for (const uint8_t *field = action->arguments; *field; field++)
        add_value(g_string_append_c(text, ' '), *field, entry);
    for (const flag_word_t *word = trace_flag_words; word->name; word++)
        if (word->flag & command->flags & action_flags(action))
            g_string_append(g_string_append_c(text, ' '), word->name);
    const command_t usual = action_defaults(action).command;
    for (uint64_t keys = action_keys(action) & ~FIELD_BIT(FIELD_AT); keys; keys &= keys - 1) {
        field_t field = __builtin_ctzll(keys);
        if (number_of(field, command) == number_of(field, &usual))
            continue;
        g_string_append(g_string_append_c(text, ' '), field_key(field));
        add_value(g_string_append_c(text, '='), field, entry);
    }
    if (site)
        add_word(g_string_append(text, " at="), site);
    g_string_append_c(text, '\n');
    return true;
}

/* From the words of a line to an entry. */
#include "base/units.h"
#include "engine/validate.h"
#include "trace/replay/simgrid.h"

#include <inttypes.h>
#include <string.h>

void parse_prepare(reader_t *reader)
{
    reader->actions = g_hash_table_new(g_str_hash, g_str_equal);
    for (const action_t *action = trace_actions; action->name; action++)
        g_hash_table_insert(reader->actions, (char *)action->name, (action_t *)action);
    /* As SMPI writes them. */
    g_hash_table_insert(reader->actions, "Ssend", g_hash_table_lookup(reader->actions, "ssend"));
    g_hash_table_insert(reader->actions, "ISsend", g_hash_table_lookup(reader->actions, "issend"));

    reader->calls = g_hash_table_new(g_str_hash, g_str_equal);
    for (call_t call = CALL_NONE; call < CALL_COUNT; call++)
        g_hash_table_insert(reader->calls, call ? (char *)call_name(call) : "none", GINT_TO_POINTER(call));
}

/* Most words of a trace are such numbers, and strtoll would take most of the time. */
static bool is_digits(const char *word, int64_t *value_p)
{
    const int most_digits = 18;
    int64_t value = 0;
    int length = 0;
    for (; length < most_digits && (unsigned)(word[length] - '0') < 10; length++)
        value = 10 * value + (word[length] - '0');
    *value_p = value;
    return length > 0 && !word[length];
}

bool parse_integer(const char *word, const char *what, int64_t least, int64_t most, int64_t *value_p, GError **error)
{
    bool is_hexadecimal = word[0] == '0' && word[1] == 'x';
    if (is_digits(word, value_p)
            ? *value_p >= least && *value_p <= most
            : g_ascii_string_to_signed(word + 2 * is_hexadecimal, is_hexadecimal ? 16 : 10, least, most, value_p, NULL))
        return true;
    return refuse(error, "%s is " QUOTED ", which is no whole number from %" PRId64 " to %" PRId64, what, word, least,
                  most);
}

static bool parse_int32(const char *word, const char *what, int64_t least, int64_t most, int32_t *value_p,
                        GError **error)
{
    int64_t value;
    if (!parse_integer(word, what, least, most, &value, error))
        return false;
    *value_p = (int32_t)value;
    return true;
}

/* units_parse quotes the whole word. */
static bool parse_quantity(const char *word, unit_kind_t kind, double *value_p, GError **error)
{
    const size_t longest = 60;
    return strnlen(word, longest) < longest ? units_parse(word, kind, value_p, error)
                                            : refuse(error, QUOTED " is too long for a number", word);
}

static bool parse_bytes(const char *word, int64_t *bytes_p, GError **error)
{
    double bytes;
    if (is_digits(word, bytes_p) && *bytes_p <= MAX_COMMAND_BYTES)
        return true;
    if (!parse_quantity(word, UNIT_SIZE, &bytes, error))
        return false;
    if (bytes > (double)MAX_COMMAND_BYTES)
        return refuse(error, "the size " QUOTED " is past the limit of 1 TiB", word);
    *bytes_p = (int64_t)bytes;
    return (double)*bytes_p == bytes || refuse(error, QUOTED " is no whole number of bytes", word);
}

/* What recordings write, such as 1234.567ns. It is exact, where a double would not be. */
static bool is_nanoseconds(const char *word, simtime_t *time_p)
{
    simtime_t time = 0, scale = SIMTIME_NS;
    const char *next = word;
    for (; g_ascii_isdigit(*next) && time <= SIMTIME_LIMIT / SIMTIME_NS / 10; next++)
        time = 10 * time + (*next - '0');
    if (next > word && *next == '.')
        for (next++; g_ascii_isdigit(*next) && scale > 1 && time <= SIMTIME_LIMIT / 10; next++, scale /= 10)
            time = 10 * time + (*next - '0');
    *time_p = time * scale;
    return next > word && strcmp(next, "ns") == 0 && *time_p <= SIMTIME_LIMIT;
}

/* A plain number is seconds, as in SimGrid. */
static bool parse_time(const char *word, simtime_t *time_p, GError **error)
{
    double seconds;
    if (is_nanoseconds(word, time_p))
        return true;
    if (!parse_quantity(word, UNIT_NONE, &seconds, NULL) && !parse_quantity(word, UNIT_TIME, &seconds, error))
        return false;
    *time_p = simtime_from_seconds(seconds);
    return seconds <= simtime_to_seconds(SIMTIME_LIMIT) ||
           refuse(error, "the time " QUOTED " is past the limit of 20 days", word);
}

bool parse_flops(const char *word, int64_t *thousandths_p, GError **error)
{
    const double most = 1e15;
    double flops;
    if (!parse_quantity(word, g_str_has_suffix(word, "f") ? UNIT_SPEED : UNIT_NONE, &flops, error))
        return false;
    if (flops > most)
        return refuse(error, QUOTED " is past the limit of %g flops in a line", word, most);
    *thousandths_p = (int64_t)(flops * 1000 + 0.5);
    return true;
}

static bool parse_work(const char *word, command_t *command, GError **error)
{
    char last = word[strlen(word) - 1];
    if (g_ascii_isalpha(last) && last != 'f')
        return parse_time(word, &command->compute, error);
    command->kind = ENTRY_FLOPS;
    return parse_flops(word, &command->milliflops, error);
}

static bool parse_rank(const reader_t *reader, const char *word, const char *what, int32_t *rank_p, GError **error)
{
    return parse_int32(word, what, 0, reader->trace->ranks - 1, rank_p, error);
}

/* SMPI writes its own constants. */
static bool is_any(const reader_t *reader, const char *word)
{
    static const char *const constants[] = {"-333", "-444", "-555", NULL};
    return strcmp(word, "any") == 0 || (reader->is_simgrid && *word == '-' && g_strv_contains(constants, word));
}

static void append(reader_t *reader, entry_t *entry, int64_t value)
{
    g_array_append_val(reader->list, value);
    entry->command.list_count++;
}

static bool parse_range(reader_t *reader, char *item, entry_t *entry, GError **error)
{
    char *dash = *item ? strchr(item + 1, '-') : NULL;
    int32_t first, last;
    if (dash)
        *dash = '\0';
    if (!parse_rank(reader, item, "a rank", &first, error) ||
        !parse_int32(dash ? dash + 1 : item, "the end of a range", first, reader->trace->ranks - 1, &last, error))
        return false;
    if (entry->command.list_count + last - first >= reader->trace->ranks)
        return refuse(error, "the list has more than the trace's %d ranks", reader->trace->ranks);
    for (int rank = first; rank <= last; rank++)
        append(reader, entry, rank);
    return true;
}

static bool parse_piece(reader_t *reader, char *item, entry_t *entry, GError **error)
{
    char *colon = strchr(item, ':');
    int32_t peer;
    int64_t bytes;
    if (!colon)
        return refuse(error, "the piece " QUOTED " is not RANK:BYTES", item);
    *colon = '\0';
    if (!parse_rank(reader, item, "a piece's rank", &peer, error) || !parse_bytes(colon + 1, &bytes, error))
        return false;
    append(reader, entry, peer);
    append(reader, entry, bytes);
    return true;
}

static bool parse_item(reader_t *reader, field_t field, char *item, entry_t *entry, GError **error)
{
    int64_t value;
    if (entry->command.list_count >= (field == FIELD_SIZES ? reader->trace->ranks : TRACE_MAX_RANKS))
        return refuse(error, "the list is past the limit of %" PRId64 " numbers", entry->command.list_count);
    if (field == FIELD_RANKS)
        return parse_range(reader, item, entry, error);
    if (field == FIELD_TO || field == FIELD_FROM)
        return parse_piece(reader, item, entry, error);
    if (field == FIELD_SIZES ? !parse_bytes(item, &value, error)
                             : !parse_integer(item, "req", 0, MAX_OBJECT_ID - 1, &value, error))
        return false;
    append(reader, entry, value);
    return true;
}

static bool parse_list(reader_t *reader, field_t field, char *word, entry_t *entry, GError **error)
{
    if (field == FIELD_RANKS && strcmp(word, "none") == 0)
        return true;
    if (field == FIELD_TO && entry->command.list_count)
        return refuse(error, "to= must come before from=");
    for (char *item; (item = strsep(&word, ","));) {
        if (!*item)
            return refuse(error, "a list has an empty place: write it as 1,2,3 with no blank");
        if (!parse_item(reader, field, item, entry, error))
            return false;
    }
    if (field == FIELD_TO)
        entry->command.send_count = entry->command.list_count / 2;
    return true;
}

static bool parse_choice(const char *word, field_t field, uint8_t *choice_p, GError **error)
{
#define ELEMENT_WORD(constant, name, bytes) name,
#define REDUCTION_WORD(constant, name) name,
    static const char *const elements[] = {ELEMENTS(ELEMENT_WORD) NULL};
    static const char *const reductions[] = {REDUCTIONS(REDUCTION_WORD) NULL};
    const char *const *names = field == FIELD_OP ? reductions : elements;
    for (*choice_p = 0; names[*choice_p]; ++*choice_p)
        if (names[*choice_p][0] == word[0] && strcmp(names[*choice_p], word) == 0)
            return true;
    g_autofree char *known = g_strjoinv(", ", (char **)names);
    return refuse(error, "%s is " QUOTED ", which is none of %s", field_name(field), word, known);
}

/* A % that begins no escape stands for itself. */
static const char *unescape(reader_t *reader, const char *word)
{
    g_autofree char *text = strchr(word, '%') ? g_uri_unescape_string(word, NULL) : NULL;
    return text ? g_string_assign(reader->text, text)->str : word;
}

static bool parse_name(reader_t *reader, const char *word, entry_t *entry, GError **error)
{
    g_autofree char *name = g_utf8_make_valid(strcmp(word, "\"\"") == 0 ? "" : unescape(reader, word), -1);
    entry->text = g_string_assign(reader->text, name)->str;
    entry->command.data_bytes = (int64_t)reader->text->len;
    return reader->text->len <= MAX_SITE_BYTES ||
           refuse(error, "the name is past the limit of %d bytes", MAX_SITE_BYTES);
}

static bool parse_call(const reader_t *reader, const char *word, command_t *command, GError **error)
{
    void *call;
    if (!g_hash_table_lookup_extended(reader->calls, word, NULL, &call))
        return refuse(error, "call is " QUOTED ", which is no MPI function such as MPI_Test", word);
    command->call = GPOINTER_TO_INT(call);
    return true;
}

bool parse_field(reader_t *reader, field_t field, char *word, entry_t *entry, GError **error)
{
    command_t *command = &entry->command;
    const char *what = field_key(field) ? field_key(field) : field_name(field);
    switch (field) {
    case FIELD_SOURCE:
        command->peer = ANY_PEER;
        return simgrid_parse_peer(reader, word, command) || is_any(reader, word) ||
               parse_rank(reader, word, what, &command->peer, error);
    case FIELD_TARGET:
        return simgrid_parse_peer(reader, word, command) || parse_rank(reader, word, what, &command->peer, error);
    case FIELD_ROOT:
        return parse_rank(reader, word, what, &command->root, error);
    case FIELD_TAG:
    case FIELD_WANTED_TAG:
        command->tag = ANY_TAG;
        return (field == FIELD_WANTED_TAG && is_any(reader, word)) ||
               parse_int32(word, what, 0, INT32_MAX, &command->tag, error);
    case FIELD_JOIN_TAG:
        return parse_int32(word, what, 0, INT32_MAX, &command->tag, error);
    case FIELD_CHANNEL:
        return parse_integer(word, what, 0, MAX_OBJECT_ID - 1, &command->channel, error);
    case FIELD_AWAITED:
        return parse_int32(word, what, 1, MAX_THREADS, &command->awaited_thread, error);
    case FIELD_THREAD: {
        int32_t thread = 0;
        bool is_valid = parse_int32(word, what, 1, MAX_THREADS, &thread, error);
        command->thread = (uint16_t)thread;
        return is_valid;
    }
    case FIELD_KEY:
        return parse_int32(word, what, INT32_MIN, INT32_MAX, &command->key, error);
    case FIELD_LEVEL:
        return parse_int32(word, what, INT32_MIN, INT32_MAX, &command->level, error);
    case FIELD_SIZES:
    case FIELD_BYTES:
        if (field == FIELD_SIZES && strchr(word, ','))
            return parse_list(reader, field, word, entry, error);
        /* SMPI writes -1 for a receive of unknown size. */
        command->bytes = MAX_COMMAND_BYTES;
        return (command->kind == COMMAND_RECEIVE && (strcmp(word, "any") == 0 || strcmp(word, "-1") == 0)) ||
               parse_bytes(word, &command->bytes, error);
    case FIELD_DISPLACEMENT:
        return parse_integer(word, what, 0, INT64_MAX, &command->displacement, error);
    case FIELD_ADDRESS:
        return parse_integer(word, what, 0, INT64_MAX, (int64_t *)&command->address, error);
    case FIELD_RANKS:
    case FIELD_TO:
    case FIELD_FROM:
    case FIELD_REQUESTS:
        return parse_list(reader, field, word, entry, error);
    case FIELD_NEW:
    case FIELD_NEW_WIN:
        return parse_int32(word, what, 0, MAX_OBJECT_ID - 1, &command->new_object, error);
    case FIELD_WIN:
    case FIELD_COMM:
        return parse_int32(word, what, 0, MAX_OBJECT_ID - 1, &command->object, error);
    case FIELD_REQUEST:
        return parse_int32(word, what, 0, MAX_OBJECT_ID - 1, &command->request, error);
    case FIELD_COLOR:
        command->color = NO_COLOR;
        return strcmp(word, "none") == 0 || parse_integer(word, what, 0, INT64_MAX, &command->color, error);
    case FIELD_POLLS:
        return parse_integer(word, what, 0, SIMTIME_LIMIT, &command->poll_calls, error);
    case FIELD_MESSAGE:
        return parse_integer(word, what, 0, SIMTIME_LIMIT, &command->message, error);
    case FIELD_UNIT:
        return parse_integer(word, what, 1, SIMTIME_LIMIT, &command->unit, error);
    case FIELD_BLOCKS:
        return parse_integer(word, what, 1, MAX_COMMAND_BYTES, &command->blocks, error);
    case FIELD_TARGET_BLOCKS:
        return parse_integer(word, what, 1, MAX_COMMAND_BYTES, &command->target_blocks, error);
    case FIELD_RESULT_BLOCKS:
        return parse_integer(word, what, 1, MAX_COMMAND_BYTES, &command->result_blocks, error);
    case FIELD_DURATION:
        return parse_time(word, &command->duration, error);
    case FIELD_WORK:
        return parse_work(word, command, error);
    case FIELD_OP:
    case FIELD_TYPE:
        return parse_choice(word, field, field == FIELD_OP ? &command->reduction : &command->element, error);
    case FIELD_NAME:
        return parse_name(reader, word, entry, error);
    case FIELD_CALL:
        return parse_call(reader, word, command, error);
    default:
        command->site = names_number(reader->trace->sites, unescape(reader, word));
        return command->site || names_refuse(error);
    }
}

static bool refuse_usage(const action_t *action, const char *complaint, const char *word, GError **error)
{
    g_autofree char *usage = action_usage(action);
    return refuse(error, "%s " QUOTED "; expected: %s", complaint, word, usage);
}

static bool parse_option(reader_t *reader, const action_t *action, char *word, entry_t *entry, uint64_t *given,
                         GError **error)
{
    char *value = word;
    const char *key = strsep(&value, "=");
    for (uint64_t keys = action_keys(action); keys; keys &= keys - 1) {
        field_t field = __builtin_ctzll(keys);
        if (*field_key(field) != *key || strcmp(field_key(field), key) != 0)
            continue;
        if (*given & FIELD_BIT(field))
            return refuse(error, "%s= is given twice", key);
        *given |= FIELD_BIT(field);
        return *value ? parse_field(reader, field, value, entry, error)
                      : refuse(error, "%s= has no value: write it with no blank", key);
    }
    return refuse_usage(action, "unexpected key", key, error);
}

static bool parse_flag(const action_t *action, const char *word, uint32_t *flags, GError **error)
{
    for (const flag_word_t *known = trace_flag_words; known->name; known++) {
        if ((known->flag & action_flags(action)) && strcmp(known->name, word) == 0) {
            *flags |= known->flag;
            return true;
        }
    }
    return (action->kind == COMMAND_LOCK && strcmp(word, "shared") == 0) ||
           refuse_usage(action, "unexpected word", word, error);
}

/* What only the whole line shows. */
static bool settle(reader_t *reader, const action_t *action, entry_t *entry, GError **error)
{
    command_t *command = &entry->command;
    int64_t size = (int64_t)element_size(command->element);
    if (command_has(command->kind, TRAIT_ONE_ELEMENT))
        command->bytes = size;
    for (int64_t i = 0; command->kind == COMMAND_EXCHANGE && i < command->send_count; i++)
        command->bytes = MIN(command->bytes + g_array_index(reader->list, int64_t, 2 * i + 1), MAX_COMMAND_BYTES + 1);
    if (command_has(command->kind, TRAIT_ACCUMULATES)) {
        if (command->bytes % size)
            return refuse(error, "%" PRId64 " bytes are no whole number of %s", command->bytes,
                          element_name(command->element));
        if (!element_allows(command->element, command->reduction) ||
            (command->kind == COMMAND_ACCUMULATE && command->reduction == REDUCE_NO_OP))
            return refuse(error, "%s cannot apply %s to %s", action->name, reduction_name(command->reduction),
                          element_name(command->element));
    }
    if (command_is_operation(command->kind) && command->bytes == 0)
        return refuse(error, "an operation of 0 bytes does nothing: leave it out");
    if (command->kind == COMMAND_COMM_FREE && command->object <= COMM_SELF_ID)
        return refuse(error, "communicators 0 and 1 cannot be freed: name another with comm=");
    if (!(action->keys & FIELD_BIT(FIELD_REQUEST)) || command->request != NO_REQUEST)
        return true;
    return command->kind == COMMAND_CANCEL ? refuse(error, "cancel needs req=")
                                           : simgrid_name_request(reader, entry, error);
}

static bool refuse_action(const reader_t *reader, const char *name, GError **error)
{
    g_autofree char *lower = g_ascii_strdown(name + (g_ascii_strncasecmp(name, "MPI_", 4) == 0 ? 4 : 0), -1);
    const action_t *meant = g_hash_table_lookup(reader->actions, lower);
    if (meant && reader->is_simgrid && command_has(meant->kind, TRAIT_CREATES_WINDOW | TRAIT_ON_WINDOW))
        return refuse(error,
                      "SMPI's traces leave out the windows, locks and groups that %s needs: record the program "
                      "with `rmasim run --record`",
                      name);
    if (meant)
        return refuse(error, "there is no action " QUOTED ": did you mean %s?", name, meant->name);
    return refuse(error, "there is no action " QUOTED, name);
}

bool parse_line(reader_t *reader, GError **error)
{
    char **words = (char **)reader->words->pdata;
    const action_t *action = g_hash_table_lookup(reader->actions, words[0]);
    if (simgrid_owns_line(reader, action))
        return simgrid_parse_line(reader, error);
    if (!action)
        return refuse_action(reader, words[0], error);

    entry_t entry = action_defaults(action);
    const uint8_t *argument = action->arguments;
    char *rest[MAX_ARGUMENTS];
    int rest_count = 0;
    uint64_t given = 0;
    for (guint i = 1; i < reader->words->len; i++) {
        bool parsed = true;
        if (strchr(words[i], '='))
            parsed = parse_option(reader, action, words[i], &entry, &given, error);
        else if (*argument)
            parsed = parse_field(reader, *argument++, words[i], &entry, error);
        else if (action->simgrid && action->simgrid[rest_count] && !g_ascii_isalpha(*words[i]))
            rest[rest_count++] = words[i];
        else
            parsed = parse_flag(action, words[i], &entry.command.flags, error);
        if (!parsed)
            return false;
    }
    if (*argument)
        return refuse_usage(action, "the line ends before", field_name(*argument), error);
    if (given & (FIELD_BIT(FIELD_REQUEST) | FIELD_BIT(FIELD_REQUESTS)))
        reader->states[reader->rank].names_requests = true;
    else if (action->kind == COMMAND_WAIT)
        return refuse(error, "%s needs req=", action->name);

    entry_t afterwards = entry_of(ENTRY_FLOPS);
    if ((rest_count || (action->simgrid && reader->is_simgrid)) &&
        !simgrid_parse_rest(reader, action, rest, rest_count, &entry, &afterwards.command.milliflops, error))
        return false;
    if (!settle(reader, action, &entry, error))
        return false;
    /* Requests and SimGrid's arguments depend on the lines before. */
    entry.list = (const int64_t *)reader->list->data;
    if (!reader->is_simgrid && !rest_count && !(action->keys & (FIELD_BIT(FIELD_REQUEST) | FIELD_BIT(FIELD_REQUESTS))))
        known_lines_offer(reader->known, &entry);
    return reader_emit(reader, &entry, error) &&
           (!afterwards.command.milliflops || reader_emit(reader, &afterwards, error));
}

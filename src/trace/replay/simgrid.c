/* The lines of SimGrid's time-independent format that ours spells otherwise. There a size is a count of a numbered
 * datatype, everything is on MPI_COMM_WORLD, and a request goes by its source, destination and tag. */
#include "trace/replay/simgrid.h"

#include "engine/validate.h"

#include <string.h>

enum { DATATYPE_DOUBLE = 0, DATATYPE_BYTE = 6 };

/* For each of SMPI's numbers, an element of the same size. */
static const uint8_t elements[] = {ELEMENT_DOUBLE,
                                   ELEMENT_INT32,
                                   ELEMENT_INT8,
                                   ELEMENT_INT16,
                                   ELEMENT_INT64,
                                   ELEMENT_FLOAT,
                                   ELEMENT_BYTE,
                                   ELEMENT_INT64,
                                   ELEMENT_INT8,
                                   ELEMENT_UINT8,
                                   ELEMENT_UINT16,
                                   ELEMENT_UINT32,
                                   ELEMENT_UINT64,
                                   ELEMENT_UINT64,
                                   ELEMENT_LONG_DOUBLE,
                                   ELEMENT_INT32,
                                   ELEMENT_UINT8,
                                   ELEMENT_INT8,
                                   ELEMENT_INT16,
                                   ELEMENT_INT32,
                                   ELEMENT_INT64,
                                   ELEMENT_UINT8,
                                   ELEMENT_UINT16,
                                   ELEMENT_UINT32,
                                   ELEMENT_UINT64,
                                   ELEMENT_FLOAT_COMPLEX,
                                   ELEMENT_DOUBLE_COMPLEX,
                                   ELEMENT_LONG_DOUBLE_COMPLEX,
                                   ELEMENT_INT64,
                                   ELEMENT_INT64,
                                   ELEMENT_FLOAT_INT,
                                   ELEMENT_LONG_INT,
                                   ELEMENT_DOUBLE_INT,
                                   ELEMENT_SHORT_INT,
                                   ELEMENT_INT_INT,
                                   ELEMENT_FLOAT_FLOAT,
                                   ELEMENT_DOUBLE_DOUBLE,
                                   ELEMENT_DOUBLE_DOUBLE,
                                   ELEMENT_FLOAT,
                                   ELEMENT_FLOAT,
                                   ELEMENT_DOUBLE,
                                   ELEMENT_QUAD,
                                   ELEMENT_FLOAT_COMPLEX,
                                   ELEMENT_DOUBLE_COMPLEX,
                                   ELEMENT_QUAD_COMPLEX,
                                   ELEMENT_INT8,
                                   ELEMENT_INT16,
                                   ELEMENT_INT32,
                                   ELEMENT_INT64,
                                   ELEMENT_QUAD,
                                   ELEMENT_LONG_DOUBLE_INT,
                                   ELEMENT_UINT8,
                                   ELEMENT_FLOAT_COMPLEX,
                                   ELEMENT_DOUBLE_COMPLEX,
                                   ELEMENT_LONG_DOUBLE_COMPLEX,
                                   ELEMENT_BYTE,
                                   ELEMENT_BYTE,
                                   ELEMENT_BYTE,
                                   ELEMENT_UINT64,
                                   ELEMENT_INT64};

/* Multiplies a count by the size of that datatype, which is NULL for the default. */
static bool scale(const reader_t *reader, const char *datatype, int64_t *count, uint8_t *element_p, GError **error)
{
    int64_t number = reader->counts_doubles ? DATATYPE_DOUBLE : DATATYPE_BYTE;
    if (*count == 0 && !element_p)
        return true;
    if (datatype && !parse_integer(datatype, "DATATYPE", 0, G_N_ELEMENTS(elements) - 1, &number, NULL))
        return refuse(error,
                      QUOTED " is not SimGrid's number for a predefined datatype, and its traces do not give "
                             "the size of any other",
                      datatype);
    if (element_p)
        *element_p = elements[number];
    *count *= (int64_t)element_size(elements[number]);
    return *count <= MAX_COMMAND_BYTES || refuse(error, "a size is past the limit of 1 TiB");
}

static bool parse_count(reader_t *reader, char *word, int64_t *count_p, GError **error)
{
    entry_t entry = entry_of(COMMAND_SEND);
    bool parsed = parse_field(reader, FIELD_BYTES, word, &entry, error);
    *count_p = entry.command.bytes;
    return parsed;
}

bool simgrid_parse_rest(reader_t *reader, const action_t *action, char **words, int count, entry_t *entry,
                        int64_t *flops_p, GError **error)
{
    command_t *command = &entry->command;
    const char *roles = action->simgrid, *datatype = NULL, *other_datatype = NULL;
    int64_t other_count = 0;
    /* SMPI leaves out a receive count of 0. */
    if (*roles == 'c' && count == (int)strlen(roles) - 1)
        roles++;
    for (int i = 0; i < count; i++) {
        datatype = roles[i] == 'd' ? words[i] : datatype;
        other_datatype = roles[i] == 'o' ? words[i] : other_datatype;
        if ((roles[i] == 'r' && !parse_field(reader, FIELD_ROOT, words[i], entry, error)) ||
            (roles[i] == 'f' && !parse_flops(words[i], flops_p, error)) ||
            (roles[i] == 'c' && !parse_count(reader, words[i], &other_count, error)))
            return false;
    }
    /* What a rank says that it sends means nothing in a scatter but at the root, nor with MPI_IN_PLACE. */
    if (other_count && (command->kind == COMMAND_SCATTER ? reader->rank != command->root : command->bytes == 0)) {
        command->bytes = other_count;
        datatype = other_datatype;
    }
    bool has_element = command_reduces(command->kind) && (datatype || reader->is_simgrid);
    return (command->kind == COMMAND_RECEIVE && command->bytes == MAX_COMMAND_BYTES) ||
           scale(reader, datatype, &command->bytes, has_element ? &command->element : NULL, error);
}

bool simgrid_parse_peer(const reader_t *reader, const char *word, command_t *command)
{
    static const char undefined[] = "-333", null[] = "-666";
    bool sends = command->kind == COMMAND_SEND;
    if (!reader->is_simgrid || *word != '-' || (!sends && command->kind != COMMAND_RECEIVE))
        return false;
    /* An MPI_Recv from MPI_PROC_NULL gets no line. */
    if (strcmp(word, null) == 0 || (sends && strcmp(word, undefined) == 0))
        command->peer = NULL_PEER;
    else if (strcmp(word, undefined) == 0 && command->call != CALL_Recv)
        command->peer = ANY_OR_NULL_PEER;
    else
        return false;
    return true;
}

/* The current line's arguments. */
typedef struct {
    reader_t *reader;
    char **words;
    int count;
    entry_t entry;
    bool has_request;
} line_t;

static char *optional(const line_t *line, int index)
{
    return index < line->count ? line->words[index] : NULL;
}

static bool emit(line_t *line, GError **error)
{
    line->entry.command.list_count = line->reader->list->len;
    return (!line->has_request || simgrid_name_request(line->reader, &line->entry, error)) &&
           reader_emit(line->reader, &line->entry, error);
}

static bool read_wait_or_test(line_t *line, GError **error)
{
    return simgrid_read_wait_or_test(line->reader, line->words, &line->entry, error) && emit(line, error);
}

static bool read_waitall(line_t *line, GError **error)
{
    int64_t count = INT64_MAX;
    if (line->count && !parse_integer(line->words[0], "COUNT", 0, INT32_MAX, &count, error))
        return false;
    simgrid_read_waitall(line->reader, count);
    return emit(line, error);
}

static bool read_partner(line_t *line, int index, field_t field, entry_t *entry, GError **error)
{
    char *word = line->words[index];
    if (!simgrid_sendrecv_offset(line->reader) || !g_ascii_isdigit(*word))
        return parse_field(line->reader, field, strcmp(word, "-1") == 0 && field == FIELD_SOURCE ? "any" : word, entry,
                           error);
    int64_t process;
    if (!parse_integer(word, "a process", 1, line->reader->trace->ranks, &process, error))
        return false;
    entry->command.peer = (int32_t)process - 1;
    return true;
}

static bool read_sendrecv(line_t *line, GError **error)
{
    reader_t *reader = line->reader;
    line->entry.command.tag = reader->is_simgrid ? UNSTATED_TAG : 0;
    entry_t receive = line->entry, send = line->entry, wait = line->entry;
    receive.command.kind = COMMAND_RECEIVE;
    wait.command.kind = COMMAND_WAIT;
    wait.command.tag = 0;
    send.command.flags = wait.command.flags = FLAG_CONTINUED;
    if (!parse_count(reader, line->words[0], &send.command.bytes, error) ||
        !read_partner(line, 1, FIELD_TARGET, &send, error) ||
        !parse_count(reader, line->words[2], &receive.command.bytes, error) ||
        !read_partner(line, 3, FIELD_SOURCE, &receive, error) ||
        !scale(reader, optional(line, 4), &send.command.bytes, NULL, error) ||
        !scale(reader, optional(line, 5), &receive.command.bytes, NULL, error) ||
        !simgrid_name_request(reader, &receive, error) || !simgrid_name_request(reader, &send, error) ||
        !reader_emit(reader, &receive, error) || !reader_emit(reader, &send, error))
        return false;
    simgrid_list_request(reader, receive.command.request);
    simgrid_list_request(reader, send.command.request);
    line->entry = wait;
    return emit(line, error);
}

static bool read_size(line_t *line, int index, int datatype, int64_t *bytes_p, GError **error)
{
    return parse_count(line->reader, line->words[index], bytes_p, error) &&
           scale(line->reader, optional(line, datatype), bytes_p, NULL, error);
}

static bool add_piece(line_t *line, int64_t peer, int index, int datatype, bool sends, GError **error)
{
    int64_t piece[2] = {peer};
    if (!read_size(line, index, datatype, &piece[1], error))
        return false;
    if (piece[1] == 0 || peer == line->reader->rank)
        return true;
    g_array_append_vals(line->reader->list, piece, 2);
    line->entry.command.send_count += sends;
    return true;
}

/* In the order of the rank's library. */
static bool add_pieces(line_t *line, int first, int datatype, bool sends, GError **error)
{
    int ranks = line->reader->trace->ranks;
    for (int step = 0; step < ranks; step++) {
        int peer = (line->reader->rank + step) % ranks;
        if (!add_piece(line, peer, first + peer, datatype, sends, error))
            return false;
    }
    return true;
}

static bool read_rooted(line_t *line, bool gathers, GError **error)
{
    int ranks = line->reader->trace->ranks, sent_type = ranks + 2, received_type = ranks + 3;
    if (optional(line, ranks + 1) &&
        !parse_field(line->reader, FIELD_ROOT, line->words[ranks + 1], &line->entry, error))
        return false;
    int root = line->entry.command.peer;
    return (root == line->reader->rank
                ? add_pieces(line, gathers, gathers ? received_type : sent_type, !gathers, error)
                : add_piece(line, root, gathers ? 0 : ranks, gathers ? sent_type : received_type, gathers, error)) &&
           emit(line, error);
}

static bool read_gatherv(line_t *line, GError **error)
{
    return read_rooted(line, true, error);
}

static bool read_scatterv(line_t *line, GError **error)
{
    return read_rooted(line, false, error);
}

static bool read_alltoallv(line_t *line, GError **error)
{
    int ranks = line->reader->trace->ranks;
    return add_pieces(line, 1, 2 * ranks + 2, true, error) &&
           add_pieces(line, ranks + 2, 2 * ranks + 3, false, error) && emit(line, error);
}

static bool list_sizes(line_t *line, int first, int datatype, GError **error)
{
    for (int rank = 0; rank < line->reader->trace->ranks; rank++) {
        int64_t bytes;
        if (!read_size(line, first + rank, datatype, &bytes, error))
            return false;
        g_array_append_val(line->reader->list, bytes);
    }
    return true;
}

static bool read_allgatherv(line_t *line, GError **error)
{
    /* Displacements may follow the counts, with or without the datatypes between them. */
    int ranks = line->reader->trace->ranks;
    bool has_datatypes = line->count != 2 * ranks + 1 || ranks <= 2;
    return list_sizes(line, 1, has_datatypes ? ranks + 2 : line->count, error) && emit(line, error);
}

static bool read_reducescatter(line_t *line, GError **error)
{
    reader_t *reader = line->reader;
    command_t *command = &line->entry.command;
    int ranks = reader->trace->ranks, zeros = 0;
    command->reduction = REDUCE_SUM;
    /* For MPI_Reduce_scatter_block, SMPI writes as many zeros as the count, and the datatype. */
    while (zeros < line->count - 1 && strcmp(line->words[zeros], "0") == 0)
        zeros++;
    if (reader->is_simgrid && zeros == line->count - 1) {
        command->bytes = zeros;
        return scale(reader, line->words[zeros], &command->bytes, &command->element, error) && emit(line, error);
    }
    if (line->count <= ranks || line->count > ranks + 2)
        return refuse(error, "expected: reducescatter, a COUNT for each of %d ranks, FLOPS [DATATYPE]", ranks);
    entry_t afterwards = entry_of(ENTRY_FLOPS);
    return scale(reader, optional(line, ranks + 1), &command->bytes, &command->element, error) &&
           list_sizes(line, 0, ranks + 1, error) &&
           parse_flops(line->words[ranks], &afterwards.command.milliflops, error) && emit(line, error) &&
           (!afterwards.command.milliflops || reader_emit(reader, &afterwards, error));
}

static bool read_location(line_t *line, GError **error)
{
    g_autofree char *file = g_path_get_basename(line->words[0]);
    g_autofree char *name = g_strconcat(file, ":", line->words[1], NULL);
    if (!parse_field(line->reader, FIELD_AT, name, &line->entry, error))
        return false;
    line->reader->states[line->reader->rank].site = line->entry.command.site;
    return true;
}

static bool read_init(line_t *line, GError **error)
{
    line->reader->counts_doubles = line->count > 0;
    return emit(line, error);
}

/* As SimGrid's replay does, it first waits for the requests that no line has ended. */
static bool read_finalize(line_t *line, GError **error)
{
    line_t wait = *line;
    wait.entry.command.kind = COMMAND_WAIT;
    wait.entry.command.call = CALL_Waitall;
    simgrid_list_unawaited(line->reader);
    return (!line->reader->list->len || emit(&wait, error)) && reader_emit(line->reader, &line->entry, error);
}

static bool read_nothing(line_t *line G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

static bool refuse_vague(line_t *line, GError **error)
{
    return refuse(error,
                  "SMPI's traces do not say which requests %s is about: record the program with `rmasim run "
                  "--record`",
                  line->words[-1]);
}

static bool refuse_file(line_t *line G_GNUC_UNUSED, GError **error)
{
    return refuse(error,
                  "SMPI's traces leave out the files that MPI-IO needs: record the program with `rmasim run --record`");
}

typedef struct {
    const char *name;
    bool (*read)(line_t *line, GError **error);
    int kind;
    call_t call, twin; /* the twin's name begins with i, and it has a request */
    int least, most;   /* arguments, besides the lists */
    int lists;         /* of a count for each rank */
    const char *usage;
} form_t;

enum { MANY = 4 * TRACE_MAX_RANKS };

static const form_t forms[] = {
    {"wait", read_wait_or_test, COMMAND_WAIT, CALL_Wait, 0, 3, 3, 0, "req=, or SOURCE DESTINATION TAG"},
    {"test", read_wait_or_test, ENTRY_TEST, CALL_Test, 0, 3, 3, 0, "SOURCE DESTINATION TAG"},
    {"waitall", read_waitall, COMMAND_WAIT, CALL_Waitall, 0, 0, 1, 0, "[req=]"},
    {"location", read_location, COMMAND_SITE, 0, 0, 2, 2, 0, "FILE LINE"},
    {"sendRecv", read_sendrecv, COMMAND_SEND, CALL_Sendrecv, 0, 4, 6, 0,
     "COUNT TARGET COUNT SOURCE [DATATYPE DATATYPE]"},
    {"gatherv", read_gatherv, COMMAND_EXCHANGE, CALL_Gatherv, CALL_Igatherv, 1, 4, 1,
     "COUNT COUNTS [ROOT DATATYPE DATATYPE]"},
    {"scatterv", read_scatterv, COMMAND_EXCHANGE, CALL_Scatterv, CALL_Iscatterv, 1, 4, 1,
     "COUNTS COUNT [ROOT DATATYPE DATATYPE]"},
    {"allgatherv", read_allgatherv, COMMAND_ALLGATHER, CALL_Allgatherv, CALL_Iallgatherv, 1, MANY, 1,
     "COUNT COUNTS [DATATYPE DATATYPE]"},
    {"alltoallv", read_alltoallv, COMMAND_EXCHANGE, CALL_Alltoallv, CALL_Ialltoallv, 2, 4, 2,
     "SUM COUNTS SUM COUNTS [DATATYPE DATATYPE]"},
    {"reducescatter", read_reducescatter, COMMAND_REDUCE_SCATTER, CALL_Reduce_scatter, CALL_Ireduce_scatter, 1, MANY, 0,
     "COUNTS FLOPS [DATATYPE]"},
    {"init", read_init, COMMAND_INIT, CALL_Init, 0, 0, 1, 0, ""},
    {"finalize", read_finalize, COMMAND_FINALIZE, CALL_Finalize, 0, 0, 0, 0, ""},
    /* SimGrid's replay ignores these too. */
    {"comm_size", read_nothing, 0, 0, 0, 0, MANY, 0, ""},
    {"comm_split", read_nothing, 0, 0, 0, 0, MANY, 0, ""},
    {"comm_dup", read_nothing, 0, 0, 0, 0, MANY, 0, ""},
    {"IO", refuse_file, 0, 0, 0, 0, MANY, 0, ""},
    {"isendRecv", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"waitAny", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"testany", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"testall", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"testsome", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"Start", refuse_vague, 0, 0, 0, 0, MANY, 0, ""},
    {"Startall", refuse_vague, 0, 0, 0, 0, MANY, 0, ""}};

static const form_t *find_form(const char *name)
{
    for (const form_t *form = forms; form < forms + G_N_ELEMENTS(forms); form++)
        if (strcmp(form->name, name + (form->twin && *name == 'i')) == 0)
            return form;
    return NULL;
}

bool simgrid_owns_line(const reader_t *reader, const action_t *action)
{
    char **words = (char **)reader->words->pdata;
    if (action && action->kind == COMMAND_WAIT) {
        for (guint i = 1; i < reader->words->len; i++)
            if (strchr(words[i], '='))
                return false;
        return true;
    }
    bool is_ours =
        action && (!reader->is_simgrid || (action->kind != COMMAND_INIT && action->kind != COMMAND_FINALIZE &&
                                           action->kind != COMMAND_COMM_DUP && action->kind != COMMAND_COMM_SPLIT));
    return !is_ours && find_form(words[0]);
}

bool simgrid_parse_line(reader_t *reader, GError **error)
{
    char **words = (char **)reader->words->pdata;
    const form_t *form = find_form(words[0]);
    line_t line = {reader, words + 1, (int)reader->words->len - 1, entry_of(form->kind),
                   form->twin && *words[0] == 'i'};
    line.entry.command.call = line.has_request ? form->twin : form->call;
    /* Up to SimGrid 3.30, a test has no arguments. */
    if (form->kind == ENTRY_TEST && line.count == 0 && reader->is_simgrid)
        return refuse_vague(&line, error);
    int listed = form->lists * reader->trace->ranks;
    if (line.count < form->least + listed || line.count > form->most + listed)
        return refuse(error, "expected: %s %s%s", words[0], form->usage,
                      listed ? ", where COUNTS has one for each rank of the trace" : "");
    return form->read(&line, error);
}

void simgrid_count_collective(reader_t *reader, const entry_t *entry)
{
    int kind = entry->command.kind;
    if (kind < COMMAND_KIND_COUNT && command_family(kind) == FAMILY_COLLECTIVE)
        simgrid_note_sign(reader, &reader->simgrid.collectives, entry->line);
}

/* Nothing in what smpirun writes tells a collective of all ranks from those of several groups side by side. */
void simgrid_warn_of_collectives(const reader_t *reader)
{
    const simgrid_sign_t *collectives = &reader->simgrid.collectives;
    if (!reader->simgrid.is_list || !collectives->count || reader->trace->ranks == 1)
        return;
    reader->trace->assumes_world = true;
    g_autofree char *place = simgrid_place(reader->trace, collectives->file, collectives->line);
    g_ptr_array_add(reader->trace->source.caveats,
                    g_strdup_printf("SMPI's traces have no communicators, so each collective, such as at %s, is taken "
                                    "to be of all ranks. If the program has smaller groups, the time is wrong: use "
                                    "`rmasim run --record`.",
                                    place));
}

#include "rank/mpi/coll/collective.h"

#include "command/blocks.h"
#include "rank/mpi/core/info.h"
#include "rank/mpi/datatype/noted.h"
#include "rank/mpi/p2p/request.h"
#include "rank/runtime/heap.h"

#include <stdlib.h>
#include <string.h>

/* Several items, one after another in the command's data or result. It has a reference to each type. */
typedef struct {
    struct {
        items_t items;
        int peer;
    } * at;
    int count, capacity;
    int64_t bytes;
    int64_t blocks; /* of those pieces that need packing */
} pieces_t;

struct collective {
    request_t request;
    comm_t *comm;
    command_t command;
    int64_t *list;
    pieces_t given, taken, kept;

    op_t op;
    int operands; /* that this rank combines itself, into the one piece that it takes */
    int64_t operand_bytes, operand_offset;

    packed_t landing;
    char *staging; /* where the result lands instead, unless it is one piece as it comes */
};

static void append(pieces_t *pieces, int peer, items_t items)
{
    if (pieces->count == pieces->capacity) {
        pieces->capacity = 2 * pieces->capacity + 1;
        pieces->at = heap_resize(pieces->at, pieces->capacity, sizeof *pieces->at);
    }
    datatype_retain(items.type);
    pieces->at[pieces->count].items = items;
    pieces->at[pieces->count++].peer = peer;
    pieces->bytes += items.bytes;
    pieces->blocks += blocks_to_pack(items.blocks);
}

static void release_pieces(pieces_t *pieces)
{
    for (int i = 0; i < pieces->count; i++)
        datatype_release(pieces->at[i].items.type);
    free(pieces->at);
}

void collective_give(collective_t *collective, int peer, items_t items)
{
    append(&collective->given, peer, items);
}

void collective_take(collective_t *collective, int peer, items_t items)
{
    append(&collective->taken, peer, items);
}

void collective_keep(collective_t *collective, items_t from, items_t to)
{
    append(&collective->kept, 0, from);
    append(&collective->kept, 0, to);
}

void collective_list_sizes(collective_t *collective, numbers_t counts, const datatype_t *type)
{
    collective->command.list_count = collective->comm->size;
    collective->list = heap_alloc(collective->comm->size * sizeof *collective->list);
    for (int rank = 0; rank < collective->comm->size; rank++)
        collective->list[rank] = number_at(counts, rank) * type->size;
}

void collective_reduce(collective_t *collective, const op_t *op, int operands, items_t result)
{
    collective->op = *op;
    closure_retain(op->callback.closure);
    collective->command.element = op->element;
    collective->command.reduction = op->reduction;
    collective->operands = op->reduction == REDUCE_USER ? operands : 0;
    collective->operand_bytes = result.bytes;
    if (operands > 0)
        collective_take(collective, 0, result);
}

void collective_take_operands(collective_t *collective, int64_t bytes, int64_t offset)
{
    collective->operands = collective->comm->remote->size;
    collective->operand_bytes = bytes;
    collective->operand_offset = offset;
}

static void list_exchange(collective_t *collective)
{
    const pieces_t *given = &collective->given, *taken = &collective->taken;
    int receives = collective->operands ? collective->operands : taken->count;
    collective->command.send_count = given->count;
    collective->command.bytes = given->bytes;
    collective->command.list_count = 2 * ((int64_t)given->count + receives);
    int64_t *next = collective->list = heap_alloc(collective->command.list_count * sizeof *next);
    for (int i = 0; i < given->count; i++) {
        *next++ = given->at[i].peer;
        *next++ = given->at[i].items.bytes;
    }
    for (int i = 0; i < receives; i++) {
        *next++ = collective->operands ? collective->comm->remote_start + i : taken->at[i].peer;
        *next++ = collective->operands ? collective->operand_bytes : taken->at[i].items.bytes;
    }
}

static void *prepare_landing(collective_t *collective)
{
    const pieces_t *taken = &collective->taken;
    if (collective->operands)
        return collective->staging = heap_alloc(collective->operands * collective->operand_bytes);
    if (taken->count > 1)
        return collective->staging = heap_zeroed(taken->bytes, 1);
    if (taken->count == 1)
        collective->landing = packed_for(&taken->at[0].items);
    return collective->landing.data;
}

static void combine(const collective_t *collective)
{
    const items_t *result = &collective->taken.at[0].items;
    char *operands = collective->staging;
    for (int i = 0; i < collective->operands && result->bytes < collective->operand_bytes; i++)
        memmove(operands + i * result->bytes, operands + i * collective->operand_bytes + collective->operand_offset,
                result->bytes);
    op_combine(&collective->op, operands, collective->operands, result);
}

static void scatter_staging(const collective_t *collective)
{
    const char *next = collective->staging;
    for (int i = 0; i < collective->taken.count; i++) {
        const items_t *items = &collective->taken.at[i].items;
        items_unpack(items, next, items->bytes);
        next += items->bytes;
    }
}

static void land(collective_t *collective)
{
    if (collective->operands)
        combine(collective);
    else if (collective->staging)
        scatter_staging(collective);
    else
        packed_deliver(&collective->landing, collective->taken.bytes);
    free(collective->staging);
    collective->staging = NULL;
}

/* The program's function runs only in the thread that asks for the result, where it may wait for other threads. */
static void complete(request_t *request, const completion_t *completion)
{
    (void)completion;
    collective_t *collective = (collective_t *)request;
    if (!collective->operands)
        land(collective);
}

static int query(request_t *request)
{
    collective_t *collective = (collective_t *)request;
    if (collective->staging && request->state != REQUEST_PENDING)
        land(collective);
    return SIM_SUCCESS;
}

static void send_command(collective_t *collective, const void *data)
{
    if (collective->command.request == NO_REQUEST) {
        runtime_ask(&collective->command, collective->list, data);
        land(collective);
    } else {
        runtime_post(&collective->command, collective->list, data);
    }
}

/* A gather in place only reads the rank's own piece. */
static void note_taken(const collective_t *collective, const items_t *taken)
{
    bool gathers = collective->command.kind == COMMAND_GATHER || collective->command.kind == COMMAND_ALLGATHER;
    const items_t *own = gathers && collective->given.count ? &collective->given.at[0].items : NULL;
    int64_t extent = taken->type->extent, distance = own ? (int64_t)(own->base - taken->base) : 0;
    int64_t first = own && own->type == taken->type && extent && distance % extent == 0 ? distance / extent : -1;
    if (first < 0 || first + own->count > taken->count) {
        items_note(taken, BUFFER_WRITTEN);
        return;
    }
    int64_t end = first + own->count;
    items_t before = items_slice(taken, 0, first), after = items_slice(taken, end, taken->count - end);
    items_note(&before, BUFFER_WRITTEN);
    items_note(&after, BUFFER_WRITTEN);
}

static void note_buffers(const collective_t *collective)
{
    for (int i = 0; i < collective->given.count; i++)
        items_note(&collective->given.at[i].items, BUFFER_READ);
    for (int i = 0; i < collective->taken.count; i++)
        note_taken(collective, &collective->taken.at[i].items);
    for (int i = 0; i < collective->kept.count; i++)
        items_note(&collective->kept.at[i].items, i ? BUFFER_WRITTEN : BUFFER_READ);
}

static void run(collective_t *collective)
{
    const pieces_t *given = &collective->given;
    if (notes_are_wanted())
        note_buffers(collective);
    if (collective->kept.count)
        items_copy(&collective->kept.at[0].items, &collective->kept.at[1].items);
    collective->command.address = (uintptr_t)prepare_landing(collective);
    if (given->count == 1) {
        packed_t packed = packed_from(&given->at[0].items);
        send_command(collective, packed.data);
        packed_release(&packed);
        return;
    }
    char *data = heap_alloc(given->bytes), *next = data;
    for (int i = 0; i < given->count; next += given->at[i++].items.bytes)
        items_pack(&given->at[i].items, next);
    send_command(collective, data);
    free(data);
}

static int start(request_t *request)
{
    collective_t *collective = (collective_t *)request;
    collective->command.request = request_begin(request);
    run(collective);
    return SIM_SUCCESS;
}

/* Ranks may start their persistent collectives in different orders, so each has a communicator to itself. */
static void make_persistent(collective_t *collective)
{
    comm_t *parent = collective->comm, *own = comm_new(parent);
    command_t command = comm_command(parent, COMMAND_COMM_DUP);
    collective->command.object = command.new_object = comm_id(own);
    runtime_post(&command, NULL, NULL);
    collective->comm = comm_retain(own);
    collective->request.persistent = true;
    comm_release(parent);
}

static int retire(request_t *request)
{
    if (request->persistent)
        comm_drop_starter(((collective_t *)request)->comm);
    return SIM_SUCCESS;
}

static void destroy(request_t *request)
{
    collective_t *collective = (collective_t *)request;
    release_pieces(&collective->given);
    release_pieces(&collective->taken);
    release_pieces(&collective->kept);
    closure_release(collective->op.callback.closure);
    free(collective->staging);
    free(collective->list);
    comm_release(collective->comm);
}

collective_t *collective_new(comm_t *comm, command_kind_t kind, int root, int64_t bytes)
{
    static const request_ops_t ops = {
        .start = start, .complete = complete, .query = query, .retire = retire, .destroy = destroy};
    collective_t *collective = (collective_t *)request_new(sizeof *collective, &ops, comm_handle(comm));
    collective->comm = comm_retain(comm);
    collective->command = comm_command(comm, kind);
    collective->command.root = root;
    collective->command.bytes = bytes;
    return collective;
}

static int check_launch(const collective_t *collective, form_t form)
{
    const pieces_t *kept = &collective->kept;
    if (kept->count && kept->at[0].items.bytes > kept->at[1].items.bytes)
        return fail(SIM_ERR_TRUNCATE, "the rank sends itself more than it receives");
    if (form.kind != FORM_BLOCKING && !form.request)
        return fail(SIM_ERR_ARG, "request is a null pointer");
    return info_check(form.info);
}

int collective_launch(collective_t *collective, form_t form)
{
    int error = check_launch(collective, form);
    if (error) {
        request_free(&collective->request);
        return error;
    }
    collective->command.data_bytes = collective->given.bytes;
    collective->command.blocks = collective->given.blocks;
    collective->command.result_blocks = collective->taken.blocks;
    if (collective->command.kind == COMMAND_EXCHANGE)
        list_exchange(collective);

    if (form.kind == FORM_BLOCKING) {
        run(collective);
        request_free(&collective->request);
        return SIM_SUCCESS;
    }
    if (form.kind == FORM_PERSISTENT)
        make_persistent(collective);
    else
        start(&collective->request);
    *form.request = collective->request.handle;
    return SIM_SUCCESS;
}

int collective_check_root(const comm_t *comm, int root, int *peer_p)
{
    if (comm->is_inter && (root == SIM_ROOT || root == SIM_PROC_NULL))
        *peer_p = root;
    else if (root >= 0 && root < comm->remote->size)
        *peer_p = comm->remote_start + root;
    else
        return fail(SIM_ERR_ROOT, "the root, %d, is not among %d ranks", abi_constant(root), comm->remote->size);
    return SIM_SUCCESS;
}

static int describe_piece(const spread_t *spread, int index, items_t *piece_p)
{
    int64_t count = spread->varies ? number_at(spread->counts, index) : spread->count;
    if (!spread->has_types)
        return items_check(spread->buffer, count, spread->type, piece_p);
    /* A piece with no item needs no type, and with MPI_BOTTOM the displacement is the address. */
    uintptr_t address = (uintptr_t)spread->buffer + number_at(spread->displacements, index);
    return items_check(spread->buffer == SIM_IN_PLACE ? SIM_IN_PLACE : (void *)address, count,
                       count ? spread->types[index] : SIM_BYTE, piece_p);
}

int spread_check(const spread_t *spread, int piece_count)
{
    items_t piece;
    if (!spread->varies)
        return describe_piece(spread, 0, &piece);
    if (piece_count > 0 && (!spread->counts.start || !spread->displacements.start))
        return fail(SIM_ERR_ARG, "the array of counts or of displacements is a null pointer");
    if (piece_count > 0 && spread->has_types && !spread->types)
        return fail(SIM_ERR_ARG, "the array of datatypes is a null pointer");
    for (int i = 0; i < piece_count; i++)
        TRY(describe_piece(spread, i, &piece));
    return SIM_SUCCESS;
}

items_t spread_piece(const spread_t *spread, int index)
{
    items_t piece;
    describe_piece(spread, index, &piece);
    int64_t displacement = spread->varies ? number_at(spread->displacements, index) : index * spread->count;
    if (!spread->has_types)
        piece.base += (uintptr_t)displacement * piece.type->extent;
    return piece;
}

items_t spread_whole(const spread_t *spread, int piece_count)
{
    items_t first = spread_piece(spread, 0);
    return items_slice(&first, 0, piece_count * spread->count);
}

#include "engine/validate.h"

#include "command/calls.h"
#include "engine/communicator.h"
#include "engine/loan.h"

#include <inttypes.h>

static bool is_size(int64_t bytes)
{
    return bytes >= 0 && bytes <= MAX_COMMAND_BYTES;
}

static bool check_member(actor_t *actor, int64_t rank, int size)
{
    return (rank >= 0 && rank < size) || actor_fail(actor, "there is no rank %" PRId64 " among %d", rank, size);
}

static bool check_data(actor_t *actor, int64_t expected)
{
    return !job_has_data(actor->job) || actor->order.command.data_bytes == expected ||
           actor_fail(actor, "it gives %" PRId64 " bytes in place of %" PRId64, actor->order.command.data_bytes,
                      expected);
}

static bool check_two_sided(actor_t *actor, int size)
{
    const command_t *command = &actor->order.command;
    bool sends = command->kind == COMMAND_SEND;
    if (command->tag < (sends ? 0 : ANY_TAG))
        return actor_fail(actor, "the tag %d is negative", command->tag);
    if (sends)
        return check_member(actor, command->peer, size) &&
               check_data(actor, loan_is_offered(actor) ? 0 : command->bytes);
    return command->peer == ANY_PEER || check_member(actor, command->peer, size);
}

static bool check_exchange(actor_t *actor, int size)
{
    const order_t *order = &actor->order;
    int64_t pieces = order->command.list_count / 2, sent = 0;
    if (order->command.list_count % 2 || order->command.send_count < 0 || order->command.send_count > pieces)
        return actor_fail(actor, "its list of pieces is incomplete");
    for (int64_t i = 0; i < pieces; i++) {
        if (!check_member(actor, order->list[2 * i], size))
            return false;
        sent += i < order->command.send_count && is_size(order->list[2 * i + 1]) ? order->list[2 * i + 1] : 0;
        if (!is_size(order->list[2 * i + 1]) || !is_size(sent))
            return actor_fail(actor, "a piece's size is out of range");
    }
    return check_data(actor, sent);
}

/* The instance checks the data's size, where it knows what the others need. */
static bool check_collective(actor_t *actor, int size)
{
    const order_t *order = &actor->order;
    command_kind_t kind = order->command.kind;
    if (order->command.list_count && (!command_uses(kind, USES_LIST) || order->command.list_count != size))
        return actor_fail(actor, "it lists %" PRId64 " sizes for %d ranks", order->command.list_count, size);
    for (int64_t i = 0; i < order->command.list_count; i++)
        if (!is_size(order->list[i]))
            return actor_fail(actor, "a piece's size is out of range");
    return !command_has_root(kind) || check_member(actor, order->command.root, size);
}

static bool check_new_communicator(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    if (command->kind == COMMAND_COMM_SPLIT && command->color == NO_COLOR)
        return true;
    return !id_table_get(&actor->memberships, command->new_object) ||
           actor_fail(actor, "communicator %d is already in use", command->new_object);
}

static bool check_join(actor_t *actor)
{
    const order_t *order = &actor->order;
    int ranks = actor->job->setup.ranks;
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (int64_t i = 0; i < order->command.list_count; i++) {
        if (!check_member(actor, order->list[i], ranks))
            return false;
        if (!g_hash_table_add(seen, GINT_TO_POINTER(order->list[i])))
            return actor_fail(actor, "rank %" PRId64 " is listed twice", order->list[i]);
    }
    return check_new_communicator(actor);
}

static bool check_on_communicator(actor_t *actor)
{
    const command_t *command = &actor->order.command;
    const membership_t *membership = comm_membership(actor);
    if (!membership)
        return actor_fail(actor, "there is no communicator %d", command->object);
    int size = comm_size(membership->comm);
    if (command_family(command->kind) == FAMILY_MESSAGE)
        return check_two_sided(actor, size);
    if (command->kind == COMMAND_EXCHANGE)
        return check_exchange(actor, size);
    if (command_family(command->kind) == FAMILY_COLLECTIVE)
        return check_collective(actor, size);
    return !command_has(command->kind, TRAIT_CREATES_COMM) || check_new_communicator(actor);
}

static bool is_well_formed(const job_t *job, const command_t *command)
{
    return command_is_known(command->kind) && job->plans[command->kind].steps && command->call < CALL_COUNT &&
           command->thread <= MAX_THREADS && command->element < ELEMENT_COUNT && command->reduction < REDUCE_COUNT &&
           command->compute >= 0 && command->compute <= SIMTIME_LIMIT && command->blocks >= 0 &&
           command->target_blocks >= 0 &&
           (command->request == NO_REQUEST ||
            (command_uses(command->kind, USES_REQUEST) && command->request >= 0 && command->request < MAX_OBJECT_ID)) &&
           command->new_object >= 0 && command->new_object < MAX_OBJECT_ID;
}

bool validate_order(actor_t *actor)
{
    command_t *command = &actor->order.command;
    command_kind_t kind = command->kind;
    if (!is_well_formed(actor->job, command)) {
        *command = (command_t){0};
        return actor_fail(actor, "its command is malformed");
    }
    /* A window may span all addresses, and one that cannot be allocated is an error for the program to handle. */
    if (kind == COMMAND_WIN_CREATE || kind == COMMAND_WIN_ATTACH ? command->bytes < 0 : !is_size(command->bytes))
        return actor_fail(actor, "%" PRId64 " bytes are past the limit of 1 TiB", command->bytes);
    int64_t length = kind == COMMAND_SLEEP ? command->duration : kind == COMMAND_POLL ? command->polls : 0;
    if (length < 0 || length > SIMTIME_LIMIT)
        return actor_fail(actor, "its length is out of range");
    if (!command_has(kind, TRAIT_ANY_TIME) && (!actor->initialized || actor->finalized))
        return actor_fail(actor, "it is not between MPI_Init and MPI_Finalize");
    if (kind == COMMAND_COMM_JOIN)
        return check_join(actor);
    bool names_message = kind == COMMAND_RECEIVE && (command->flags & FLAG_MATCHED);
    return !command_has(kind, TRAIT_ON_COMM) || names_message || check_on_communicator(actor);
}

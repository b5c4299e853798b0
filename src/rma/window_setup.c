/* Each library's steps, as read from MPICH 4.0 and Open MPI 4.1. docs/model.md lists them. */
#include "rma/window_setup.h"

#include "engine/collective.h"

/* A step's kind is a collective's command, or one of these. */
enum { END = COMMAND_KIND_COUNT, LEADER_MAPS, OTHERS_MAP };

/* A step is taken if all its conditions hold. */
enum {
    ON_HOST = 1 << 0,    /* no condition: it is among the ranks of each host */
    ALLOCATES = 1 << 1,  /* the library provides the memory */
    REGISTERS = 1 << 2,  /* the flavor is create or allocate */
    SYMMETRIC = 1 << 3,  /* it allocates whole pages, which MPICH tries to map at one address everywhere */
    ONE_HOST = 1 << 4,   /* it allocates, and all ranks share a host: Open MPI's osc/sm takes it */
    NETWORKED = 1 << 5,  /* the opposite */
    EXCHANGES = 1 << 6,  /* window.exchange is above 0 */
    NO_EXCHANGE = 1 << 7 /* the opposite */
};

/* In place of a step's bytes. */
enum { EXCHANGE_BYTES = -1, OWN_BYTES = -2 };

typedef struct {
    int kind, bytes;
    unsigned conditions;
} setup_step_t;

/* The leader makes a segment of shared memory and tells the others its name. Then all agree that they have it. */
#define SHARE_SEGMENT(bytes, name_bytes, agreement, agreement_bytes, conditions) \
    {LEADER_MAPS, bytes, conditions}, {COMMAND_BCAST, name_bytes, ON_HOST | (conditions)}, \
        {OTHERS_MAP, bytes, conditions}, \
    { \
        agreement, agreement_bytes, ON_HOST | (conditions) \
    }

/* A duplicate of the communicator, whether any host has two ranks, the sizes, whether they are symmetric, an address
 * for all, the data's segment, whether that address was free, and a segment for the mutex of accumulates. */
#define CH4_STEPS \
    {COMMAND_ALLREDUCE, CONTEXT_MASK_BYTES, 0}, {COMMAND_ALLREDUCE, 1, 0}, \
        {COMMAND_ALLGATHER, 32, ON_HOST | ALLOCATES}, {COMMAND_ALLREDUCE, 1, ALLOCATES}, \
        {COMMAND_ALLREDUCE, 16, SYMMETRIC}, {COMMAND_BCAST, 8, SYMMETRIC}, \
        SHARE_SEGMENT(OWN_BYTES, 50, COMMAND_ALLREDUCE, 1, ALLOCATES), {COMMAND_ALLREDUCE, 4, SYMMETRIC}, \
        SHARE_SEGMENT(0, 50, COMMAND_ALLREDUCE, 1, ALLOCATES)

/* A duplicate of the communicator, which takes three agreements. For osc/sm then the sizes, the segment, and the
 * displacement units. */
#define OSC_STEPS \
    {COMMAND_ALLREDUCE, 4, 0}, {COMMAND_ALLREDUCE, 4, 0}, {COMMAND_ALLREDUCE, 4, 0}, {COMMAND_ALLGATHER, 8, ONE_HOST}, \
        SHARE_SEGMENT(OWN_BYTES, 4128, COMMAND_BARRIER, 0, ONE_HOST), \
    { \
        COMMAND_ALLGATHER, 4, ONE_HOST \
    }

static const setup_step_t minimal[] = {{LEADER_MAPS, OWN_BYTES, ALLOCATES},
                                       {OTHERS_MAP, OWN_BYTES, ALLOCATES},
                                       {COMMAND_ALLGATHER, EXCHANGE_BYTES, EXCHANGES},
                                       {COMMAND_BARRIER, 0, NO_EXCHANGE},
                                       {.kind = END}};

static const setup_step_t ch4_ucx[] = {CH4_STEPS,
                                       {COMMAND_ALLGATHER, 8, REGISTERS}, /* the sizes of the remote keys */
                                       {COMMAND_ALLGATHER, EXCHANGE_BYTES, EXCHANGES},
                                       {COMMAND_ALLGATHER, 16, REGISTERS}, /* addresses and displacement units */
                                       {COMMAND_BARRIER, 0, 0},
                                       {.kind = END}};

static const setup_step_t ch4_ofi[] = {CH4_STEPS,
                                       {COMMAND_ALLREDUCE, 4, 0}, /* whether all could register their memory */
                                       {COMMAND_ALLGATHER, EXCHANGE_BYTES, EXCHANGES},
                                       {COMMAND_BARRIER, 0, 0},
                                       {.kind = END}};

static const setup_step_t osc_ucx[] = {OSC_STEPS,
                                       {COMMAND_ALLREDUCE, 16, NETWORKED}, /* whether the displacement units agree */
                                       {COMMAND_ALLREDUCE, 4, NETWORKED},  /* whether all have their endpoints */
                                       {COMMAND_ALLGATHER, 4, NETWORKED},  /* the sizes of what follows */
                                       {COMMAND_ALLGATHER, EXCHANGE_BYTES, NETWORKED | EXCHANGES},
                                       {COMMAND_ALLGATHER, 4, NETWORKED}, /* the sizes of the remote keys */
                                       {COMMAND_BARRIER, 0, 0},
                                       {.kind = END}};

static const setup_step_t osc_pt2pt[] = {
    OSC_STEPS, {COMMAND_ALLGATHER, EXCHANGE_BYTES, NETWORKED | EXCHANGES}, {COMMAND_BARRIER, 0, 0}, {.kind = END}};

/* All ranks get the same answer wherever a step asks: `whole_pages` is settled by the first collective. */
static unsigned conditions_met(const window_t *window, const host_map_t *map)
{
    bool allocates = window->flavor == WINDOW_ALLOCATE || window->flavor == WINDOW_SHARED;
    bool registers = window->flavor == WINDOW_ALLOCATE || window->flavor == WINDOW_CREATE;
    return ON_HOST | (allocates ? ALLOCATES : 0) | (registers ? REGISTERS : 0) |
           (allocates && window->whole_pages ? SYMMETRIC : 0) | (allocates && map->hosts == 1 ? ONE_HOST : NETWORKED) |
           (window->job->profile->window_exchange ? EXCHANGES : NO_EXCHANGE);
}

/* A rank that is the window's only one on its host needs no shared memory. */
static void map_segment(part_t *part, const host_map_t *map, const setup_step_t *step)
{
    const profile_t *profile = part->window->job->profile;
    int rank = part->membership.rank, sharers = host_map_population(map, map->host_of[rank]);
    if (sharers == 1 || (host_map_position(map, rank) == 0) != (step->kind == LEADER_MAPS))
        return;
    part->segments++;
    actor_charge(part->actor, profile->window_map);
    actor_charge(part->actor, profile_time_of(profile->window_map_per_rank, sharers));
    if (step->bytes == OWN_BYTES)
        actor_charge(part->actor, profile_time_at(profile->window_map_bandwidth, part->bytes));
}

bool window_setup_advance(part_t *part, membership_t *parent)
{
    static const setup_step_t *const setups[] = {[SETUP_MINIMAL] = minimal,
                                                 [SETUP_CH4_UCX] = ch4_ucx,
                                                 [SETUP_CH4_OFI] = ch4_ofi,
                                                 [SETUP_OSC_UCX] = osc_ucx,
                                                 [SETUP_OSC_PT2PT] = osc_pt2pt};
    const profile_t *profile = part->window->job->profile;
    const host_map_t *map = comm_host_map(parent->comm);
    unsigned met = conditions_met(part->window, map);
    for (const setup_step_t *step; (step = &setups[profile->window_setup][part->setup_steps])->kind != END;) {
        part->setup_steps++;
        if (step->conditions & ~met)
            continue;
        if (step->kind == LEADER_MAPS || step->kind == OTHERS_MAP) {
            map_segment(part, map, step);
            continue;
        }
        int64_t bytes = step->bytes == EXCHANGE_BYTES ? profile->window_exchange : step->bytes;
        (step->conditions & ON_HOST ? collective_time_on_hosts : collective_time)(
            part->actor, parent, (command_kind_t)step->kind, bytes, WAIT_WINDOW_CREATE);
        return true;
    }
    return false;
}

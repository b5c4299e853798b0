/* The profile's choice of a way for each operation. */
#include "rma/operation.h"

static bool nic_takes_element(const profile_t *profile, element_t element)
{
    bool is_int64 = element == ELEMENT_INT64 || element == ELEMENT_UINT64;
    bool is_word = is_int64 || element == ELEMENT_INT32 || element == ELEMENT_UINT32;
    accumulate_nic_types_t types = profile->accumulate_nic_types;
    return types == NIC_TYPES_ALL || (types == NIC_TYPES_WORDS && is_word) || (types == NIC_TYPES_INT64 && is_int64);
}

static bool nic_takes_reduction(const profile_t *profile, const operation_t *operation)
{
    reduction_t reduction = operation->reduction;
    if (operation->kind == COMMAND_COMPARE_AND_SWAP || reduction == REDUCE_REPLACE || reduction == REDUCE_NO_OP ||
        reduction == REDUCE_SUM || profile->accumulate_nic_operations == NIC_OPERATIONS_ALL)
        return true;
    return profile->accumulate_nic_operations == NIC_OPERATIONS_BITWISE &&
           (reduction == REDUCE_BAND || reduction == REDUCE_BOR || reduction == REDUCE_BXOR);
}

static bool nic_may_accumulate(const profile_t *profile, const part_t *origin)
{
    if (profile->accumulate_nic_needs == NIC_NEEDS_HINT)
        return origin->hints & HINT_SINGLE_INTRINSIC;
    if (profile->accumulate_nic_needs == NIC_NEEDS_NOTHING)
        return true;
    /* The NIC's atomics are not atomic against the CPU's, so none of those may meet them. */
    return (origin->window->lone_ranks || (origin->hints & HINT_NO_SHM_ACCUMULATE)) &&
           (profile->accumulate_nic_operations == NIC_OPERATIONS_ALL || (origin->hints & HINT_SAME_OP));
}

/* disable_shm_accumulate hands a host's own accumulates to the network. */
static bool stays_in_software(const profile_t *profile, const operation_t *operation)
{
    const peer_t *peer = operation->peer;
    return operation->message.is_local && profile->shm_transfer == SHM_TRANSFER_SOFTWARE &&
           !(operation_accumulates(operation) && (peer->origin->hints & HINT_NO_SHM_ACCUMULATE));
}

static bool nic_reaches(const profile_t *profile, const operation_t *operation)
{
    bool scattered = operation->origin_blocks > 1 || operation->target_blocks > 1;
    if (operation->peer->origin->window->flavor == WINDOW_DYNAMIC && profile->window_dynamic == DYNAMIC_SOFTWARE)
        return false;
    return profile->rma_transfer == TRANSFER_NIC || (profile->rma_transfer == TRANSFER_CONTIGUOUS && !scattered);
}

bool operation_suits_atomics(const operation_t *operation)
{
    const profile_t *profile = operation_profile(operation);
    return nic_takes_element(profile, operation->element) && nic_takes_reduction(profile, operation) &&
           (!profile->accumulate_nic_limit || operation->bytes <= profile->accumulate_nic_limit);
}

static bool is_direct(const profile_t *profile, const operation_t *operation)
{
    const peer_t *peer = operation->peer;
    const window_t *window = peer->origin->window;
    if (!operation->message.is_local || profile->shm_direct == DIRECT_NONE)
        return false;
    if (operation_accumulates(operation) && !window->in_shared_memory &&
        (profile->shm_atomic_latency || (peer->origin->hints & HINT_NO_SHM_ACCUMULATE)))
        return false;
    bool is_self = peer->origin == peer->target;
    if (profile->shm_direct == DIRECT_SELF || profile->shm_direct == DIRECT_SELF_TRANSFERS)
        return is_self && (profile->shm_direct == DIRECT_SELF || !operation_accumulates(operation));
    return window_is_allocated(window) || profile->shm_direct == DIRECT_ALL ||
           (is_self && profile->shm_direct == DIRECT_ALLOCATED_OR_SELF);
}

static bool is_single_copy(const profile_t *profile, const operation_t *operation)
{
    return profile->shm_transfer == SHM_TRANSFER_SINGLE_COPY && operation->message.is_local &&
           !operation_accumulates(operation);
}

bool operation_needs_kernel(const operation_t *operation)
{
    const profile_t *profile = operation_profile(operation);
    return is_single_copy(profile, operation) && operation->peer->origin != operation->peer->target &&
           !is_direct(profile, operation);
}

path_t operation_choose_path(const operation_t *operation)
{
    const profile_t *profile = operation_profile(operation);
    if (is_direct(profile, operation) || is_single_copy(profile, operation))
        return PATH_DIRECT;
    if (nic_reaches(profile, operation) && !stays_in_software(profile, operation)) {
        if (!operation_accumulates(operation) ||
            (operation_suits_atomics(operation) && nic_may_accumulate(profile, operation->peer->origin)))
            return PATH_NIC;
        if (profile->accumulate_fallback == FALLBACK_ORIGIN)
            return PATH_ORIGIN;
    }
    if (operation_operand_bytes(operation) > profile->message_eager_limit)
        return profile->rma_fragment && operation_fetches(operation) ? PATH_EXCHANGE : PATH_HANDSHAKE;
    bool ships_layout = profile->datatype_layout_limit && operation->target_blocks > profile->datatype_layout_limit &&
                        operation->kind != COMMAND_GET;
    return ships_layout ? PATH_HANDSHAKE : PATH_SOFTWARE;
}

#include "trace/record/crop.h"

#include "engine/region.h"
#include "trace/format/bits.h"

enum { NOWHERE = -1 };

/* What all members of a communicator or a window have found. Its outside calls go if they pair off. */
typedef struct {
    uint64_t identity;
    uint64_t signature; /* of the first member to report, or 0 */
    uint64_t balance;   /* sends less receives, or posts less starts */
    bool must_stay;
} verdict_t;

/* One rank's view of it. */
typedef struct {
    verdict_t *verdict;
    uint64_t children, signature; /* the latter sums up which of its collective calls were outside */
    int rank;
    int64_t last_fence, fence_stretch;
} object_t;

/* An epoch or a request that began outside, and has not ended. */
typedef struct {
    int64_t index;
    uint64_t weight;
    verdict_t *verdict; /* NULL for a lock */
    bool is_request;
} opening_t;

struct crop {
    bool opens, settled;
    GHashTable *verdicts;

    /* Of the current rank. */
    int rank;
    GHashTable *objects, *openings; /* by key_of */
    GArray *kept, *kept_requests;   /* bits */
    int64_t stretch;                /* how often it has entered or left the region */
    bool inside, applies_inside;
};

static uint64_t mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15 + 1;
    return hash ^ hash >> 29;
}

static void *key_of(command_kind_t kind, int64_t id, int64_t peer)
{
    return GSIZE_TO_POINTER((gsize)kind << 48 | (gsize)id << 24 | (gsize)peer);
}

crop_t *crop_new(bool opens)
{
    crop_t *crop = g_new(crop_t, 1);
    *crop = (crop_t){.opens = opens,
                     .verdicts = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
                     .objects = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .openings = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                     .kept = bits_new(),
                     .kept_requests = bits_new()};
    return crop;
}

void crop_free(crop_t *crop)
{
    g_hash_table_unref(crop->verdicts);
    g_hash_table_unref(crop->objects);
    g_hash_table_unref(crop->openings);
    g_array_unref(crop->kept);
    g_array_unref(crop->kept_requests);
    g_free(crop);
}

/* Ranks number their objects differently, but agree on how each was made. Two that look alike share a verdict. */
static void add_object(crop_t *crop, command_kind_t releaser, int32_t id, uint64_t identity, int rank)
{
    verdict_t *verdict = g_hash_table_lookup(crop->verdicts, &identity);
    if (!verdict)
        g_hash_table_add(crop->verdicts, verdict = g_memdup2(&(verdict_t){.identity = identity}, sizeof *verdict));
    object_t object = {verdict, .signature = 1, .rank = rank, .last_fence = NOWHERE, .fence_stretch = NOWHERE};
    g_hash_table_insert(crop->objects, key_of(releaser, id, 0), g_memdup2(&object, sizeof object));
}

static void report_signature(void *key G_GNUC_UNUSED, void *value, void *unused G_GNUC_UNUSED)
{
    const object_t *object = value;
    object->verdict->must_stay |= object->verdict->signature && object->verdict->signature != object->signature;
    object->verdict->signature = object->signature;
}

void crop_begin_rank(crop_t *crop, int rank)
{
    crop->rank = rank;
    g_hash_table_remove_all(crop->objects);
    g_hash_table_remove_all(crop->openings);
    g_array_set_size(crop->kept, 0);
    g_array_set_size(crop->kept_requests, 0);
    crop->stretch = 0;
    crop->inside = crop->applies_inside = !crop->opens;
    add_object(crop, COMMAND_COMM_FREE, COMM_WORLD_ID, COMM_WORLD_ID, rank);
    add_object(crop, COMMAND_COMM_FREE, COMM_SELF_ID, COMM_SELF_ID, 0);
}

void crop_settle(crop_t *crop)
{
    crop->settled = true;
}

static bool must_stay(const verdict_t *verdict)
{
    return verdict->must_stay || verdict->balance;
}

static void enter_region(crop_t *crop)
{
    GHashTableIter iterator;
    void *value;
    for (g_hash_table_iter_init(&iterator, crop->openings); g_hash_table_iter_next(&iterator, NULL, &value);) {
        const opening_t *opening = value;
        bits_set(crop->kept, opening->index, true);
        if (opening->is_request)
            opening->verdict->must_stay = true;
    }
    g_hash_table_remove_all(crop->openings);
    for (g_hash_table_iter_init(&iterator, crop->objects); g_hash_table_iter_next(&iterator, NULL, &value);)
        if (((object_t *)value)->last_fence != NOWHERE)
            bits_set(crop->kept, ((object_t *)value)->last_fence, true);
}

static void survey_lifetime(crop_t *crop, object_t *parent, const entry_t *entry)
{
    const command_t *command = &entry->command;
    if (command_has(command->kind, TRAIT_FREES)) {
        report_signature(NULL, parent, NULL);
        g_hash_table_remove(crop->objects, key_of(command->kind, command->object, 0));
        return;
    }
    uint64_t identity = command->kind == COMMAND_COMM_JOIN ? 0 : mix(parent->verdict->identity, ++parent->children);
    int rank = command->kind == COMMAND_COMM_SPLIT ? command->new_rank : parent->rank;
    for (int i = 0; i < command->list_count; i++) {
        identity = mix(identity, entry->list[i]);
        rank = entry->list[i] == crop->rank ? i : rank;
    }
    if (command->kind != COMMAND_COMM_SPLIT || command->color != NO_COLOR)
        add_object(crop, command->kind == COMMAND_WIN_CREATE ? COMMAND_WIN_FREE : COMMAND_COMM_FREE,
                   command->new_object, mix(identity, command->kind == COMMAND_COMM_SPLIT ? command->color : 0), rank);
}

static void open_outside(crop_t *crop, void *key, opening_t opening)
{
    if (!crop->inside)
        g_hash_table_insert(crop->openings, key, g_memdup2(&opening, sizeof opening));
}

/* The two ends of a message, or of a post, weigh the same with opposite signs. */
static uint64_t weight_of(const object_t *object, int64_t peer, bool sends)
{
    return sends ? mix(mix(0, object->rank), peer) : -mix(mix(0, peer), object->rank);
}

static void weigh(const crop_t *crop, verdict_t *verdict, uint64_t weight)
{
    if (!crop->settled && !crop->inside)
        verdict->balance += weight * (mix(0, crop->stretch) | 1);
}

/* The functions below return whether the command stays although it is outside. */

static bool survey_communication(crop_t *crop, object_t *comm, const command_t *command, int64_t index)
{
    if (command->kind == COMMAND_SEND || command->kind == COMMAND_RECEIVE)
        weigh(crop, comm->verdict, weight_of(comm, command->peer, command->kind == COMMAND_SEND));
    else if (command->kind == COMMAND_PROBE)
        comm->verdict->must_stay |= (command->flags & FLAG_MATCHED) != 0;
    else if (command_family(command->kind) != FAMILY_FILE || command_has(command->kind, TRAIT_ALL_MEMBERS))
        comm->signature = mix(comm->signature, crop->inside ? NOWHERE : crop->stretch);
    if (command->request != NO_REQUEST)
        open_outside(crop, key_of(COMMAND_WAIT, command->request, 0), (opening_t){index, 0, comm->verdict, true});
    return must_stay(comm->verdict);
}

/* The first fence after the region completes its operations, and the last one before it opens their epoch. */
static bool survey_fence(const crop_t *crop, object_t *window, int64_t index)
{
    bool is_first = window->fence_stretch != crop->stretch;
    window->signature = mix(window->signature, crop->inside ? NOWHERE : crop->stretch);
    window->last_fence = index;
    window->fence_stretch = crop->stretch;
    return is_first || must_stay(window->verdict);
}

static bool close_epoch(crop_t *crop, void *key)
{
    g_autofree opening_t *opening = NULL;
    if (!g_hash_table_steal_extended(crop->openings, key, NULL, (void **)&opening))
        return true;
    if (opening->verdict)
        weigh(crop, opening->verdict, opening->weight);
    return bits_has(crop->kept, opening->index);
}

static bool survey_synchronization(crop_t *crop, object_t *window, const entry_t *entry, int64_t index)
{
    const command_t *command = &entry->command;
    uint64_t weight = 0;
    command_kind_t kind = command->kind;
    int peer = command_uses(kind, USES_PEER) ? command->peer : 0;
    switch (kind) {
    case COMMAND_FENCE:
        return survey_fence(crop, window, index);
    case COMMAND_POST:
    case COMMAND_START:
        for (int64_t i = 0; i < command->list_count; i++)
            weight += weight_of(window, entry->list[i], kind == COMMAND_POST);
        open_outside(crop, key_of(kind == COMMAND_POST ? COMMAND_WIN_WAIT : COMMAND_COMPLETE, command->object, 0),
                     (opening_t){index, weight, window->verdict, false});
        return must_stay(window->verdict);
    case COMMAND_LOCK:
    case COMMAND_LOCK_ALL:
        open_outside(crop, key_of(kind == COMMAND_LOCK ? COMMAND_UNLOCK : COMMAND_UNLOCK_ALL, command->object, peer),
                     (opening_t){.index = index});
        return false;
    default:
        return kind != COMMAND_FLUSH && close_epoch(crop, key_of(kind, command->object, peer));
    }
}

static bool survey_command(crop_t *crop, const entry_t *entry, int64_t index)
{
    const command_t *command = &entry->command;
    int kind = command->kind;
    for (int64_t i = 0; kind == COMMAND_WAIT && i < command->list_count; i++)
        g_hash_table_remove(crop->openings, key_of(COMMAND_WAIT, entry->list[i], 0));
    if (kind == COMMAND_FINALIZE)
        g_hash_table_foreach(crop->objects, report_signature, NULL);
    command_family_t family = command_family(kind);
    if (family == FAMILY_LOCAL || family == FAMILY_UNKNOWN || family == FAMILY_OPERATION)
        return kind == COMMAND_INIT || kind == COMMAND_FINALIZE || kind == COMMAND_REGION;

    command_kind_t releaser = command_has(kind, TRAIT_ON_WINDOW) ? COMMAND_WIN_FREE : COMMAND_COMM_FREE;
    object_t *object = g_hash_table_lookup(crop->objects, key_of(releaser, command->object, 0));
    if (!object || family == FAMILY_REQUEST || (kind == COMMAND_RECEIVE && (command->flags & FLAG_MATCHED)))
        return true;
    if (family == FAMILY_MESSAGE || family == FAMILY_COLLECTIVE || family == FAMILY_FILE)
        return survey_communication(crop, object, command, index);
    if (family == FAMILY_SYNCHRONIZATION)
        return survey_synchronization(crop, object, entry, index);
    if (command_has(kind, TRAIT_CREATES | TRAIT_FREES))
        survey_lifetime(crop, object, entry);
    return true;
}

void crop_survey(crop_t *crop, const entry_t *entry, int64_t index)
{
    bool stays = survey_command(crop, entry, index);
    bits_set(crop->kept, index, stays || crop->inside);
    if (crop->inside ? !region_closes(&entry->command) : !region_opens(&entry->command))
        return;
    crop->stretch++;
    crop->inside = !crop->inside;
    if (crop->inside)
        enter_region(crop);
}

bool crop_apply(crop_t *crop, entry_t *entry, int64_t index)
{
    command_t *command = &entry->command;
    bool stays = bits_has(crop->kept, index);
    if (!crop->applies_inside)
        command->compute = 0;
    crop->applies_inside = region_opens(command) || (crop->applies_inside && !region_closes(command));
    if (command->kind == COMMAND_CANCEL)
        return bits_has(crop->kept_requests, command->request);
    if (command->request != NO_REQUEST && command_is_known(command->kind))
        bits_set(crop->kept_requests, command->request, stays);
    if (command->kind != COMMAND_WAIT)
        return stays;

    int64_t *list = (int64_t *)entry->list, count = 0;
    for (int64_t i = 0; i < command->list_count; i++)
        if (bits_has(crop->kept_requests, list[i]))
            list[count++] = list[i];
    command->list_count = count;
    return count > 0;
}

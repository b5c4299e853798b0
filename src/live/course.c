#include "live/course.h"

#include "base/random.h"
#include "live/loop.h"

#include <math.h>

enum { DIGESTED_BYTES = 64, MOST_VISITS = 1 << 16 };

void course_clear(course_t *course)
{
    g_clear_pointer(&course->visits, g_hash_table_unref);
}

static uint64_t mix(uint64_t digest, uint64_t value)
{
    uint64_t state = random_bits(&digest) ^ value;
    return random_bits(&state);
}

/* Sums of doubles differ between runs in their last bits, and so do those that should be 0. */
static uint64_t without_rounding_errors(uint64_t word)
{
    const int kept_bits = 20;
    double number;
    memcpy(&number, &word, sizeof number);
    if (!(fabs(number) > 1e-60 && fabs(number) < 1e60))
        return word;
    int dropped_bits = 64 - kept_bits;
    return fabs(number) < 1e-10 ? 0 : (word + (UINT64_C(1) << (dropped_bits - 1))) >> dropped_bits;
}

static uint64_t digest_words(const void *bytes, size_t count, bool may_be_doubles)
{
    uint64_t digest = count;
    for (size_t done = 0; done < count; done += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)bytes + done, MIN(sizeof word, count - done));
        digest = mix(digest, may_be_doubles ? without_rounding_errors(word) : word);
    }
    return digest;
}

uint64_t course_digest(const void *bytes, size_t count)
{
    return digest_words(bytes, count, false);
}

/* A loop fetches one word again and again, and only the last value matters. */
void course_note_data(course_t *course, uint64_t address, const void *bytes, int64_t count)
{
    uint64_t digest = mix(digest_words(bytes, MIN(count, DIGESTED_BYTES), true), count);
    course->inputs += digest;
    if (count > (int64_t)sizeof(uint64_t))
        return;
    if (address == course->last_word_address)
        course->inputs -= course->last_word;
    course->last_word = digest;
    course->last_word_address = address;
}

void course_note_envelope(course_t *course, const completion_t *completion)
{
    if (completion->source >= 0)
        course->inputs += mix(completion->source, completion->tag);
}

static void forget_inputs(course_t *course)
{
    course->inputs = course->last_word = course->last_word_address = 0;
}

static void take_position(course_t *course, const reply_t *reply)
{
    if (course->adopts == ADOPTS_STATUS)
        course_note_envelope(course, &reply->status);
    if (course->adopts == ADOPTS_NEW_PHASE)
        forget_inputs(course);
    if (course->adopts != ADOPTS_NOTHING)
        course->context = course->inputs;
    uint64_t place = mix(course->context, course->place);
    if (!course->visits)
        course->visits = g_hash_table_new(NULL, NULL);
    gsize visits = GPOINTER_TO_SIZE(g_hash_table_lookup(course->visits, GSIZE_TO_POINTER(place)));
    g_hash_table_insert(course->visits, GSIZE_TO_POINTER(place), GSIZE_TO_POINTER(visits + 1));
    course->position = mix(mix(course->phase, place), visits);
    course->count = 0;
    course->has_position = true;
}

/* A loop that works until a message is there leaves the more for later, the sooner it ends. One chunk may be noise. */
static uint64_t chunks_digest(const course_t *course)
{
    return course->chunks > 1 ? mix(0, course->chunks) : 0;
}

void course_begin_burst(course_t *course, const reply_t *reply, uint64_t keys[ENDINGS])
{
    if (!course->has_position)
        take_position(course, reply);
    keys[IN_POLL] = mix(course->position, 1 + course->count);
    keys[IN_OTHER_CALL] = mix(course->position, 0) + chunks_digest(course);
}

static bool ends_phase(command_kind_t kind)
{
    return command_family(kind) == FAMILY_COLLECTIVE || kind == COMMAND_FENCE;
}

static bool asks_for_something(command_kind_t kind)
{
    return kind == COMMAND_RECEIVE || (command_has(kind, TRAIT_FETCHES) && command_has(kind, TRAIT_ACCUMULATES));
}

static void end_in_other_call(course_t *course, const command_t *command, uint32_t place)
{
    command_kind_t kind = command->kind;
    if (course->has_worked && asks_for_something(kind)) {
        forget_inputs(course);
        course->has_worked = false;
    }
    course->inputs += chunks_digest(course);
    course->context += chunks_digest(course);
    course->chunks = 0;
    course->place = place;
    course->has_position = false;
    bool completes = kind == COMMAND_WAIT || command_family(kind) == FAMILY_SYNCHRONIZATION;
    bool has_status = kind == COMMAND_RECEIVE && command->request == NO_REQUEST;
    course->adopts = ends_phase(kind) ? ADOPTS_NEW_PHASE
                     : has_status     ? ADOPTS_STATUS
                     : completes      ? ADOPTS_INPUTS
                                      : ADOPTS_NOTHING;
    if (ends_phase(kind) || g_hash_table_size(course->visits) >= MOST_VISITS) {
        course->phase++;
        course_clear(course);
    }
}

void course_end_burst(course_t *course, simtime_t time, const command_t *command, uint32_t place)
{
    course->has_worked |= time >= COURSE_LEAST_WORK;
    if (!loop_is_poll(command)) {
        end_in_other_call(course, command, place);
        return;
    }
    course->count += time >= COURSE_LEAST_WORK;
    course->chunks += time >= COURSE_LEAST_WORK && !(command->flags & FLAG_READS_CLOCK);
}

#include "analysis/races/clock.h"

#include <glib.h>
#include <stddef.h>
#include <string.h>

enum { BITS = 5, WIDTH = 1 << BITS };

/* A node covers the first WIDTH to the power of `height` + 1 strands of its place. It may be lower than its place
 * allows. */
struct ticks {
    uint32_t references, height;
    union {
        uint32_t ticks[WIDTH];
        ticks_t *children[WIDTH];
    };
};

static size_t bytes_at(uint32_t height)
{
    return offsetof(ticks_t, ticks) + WIDTH * (height ? sizeof(ticks_t *) : sizeof(uint32_t));
}

static bool reaches(uint32_t height, uint64_t strand)
{
    return strand >> BITS * (height + 1) == 0;
}

/* With no reference yet. `contents` is NULL for all 0. */
static ticks_t *new_node(uint32_t height, const void *contents)
{
    ticks_t *node = contents ? g_malloc(bytes_at(height)) : g_malloc0(bytes_at(height));
    node->references = 0;
    node->height = height;
    if (contents)
        memcpy(node->children, contents, bytes_at(height) - offsetof(ticks_t, ticks));
    for (int i = 0; contents && height && i < WIDTH; i++)
        ticks_keep(node->children[i]);
    return node;
}

ticks_t *ticks_keep(ticks_t *ticks)
{
    if (ticks)
        ticks->references++;
    return ticks;
}

static void drop(ticks_t *node)
{
    if (!node || --node->references > 0)
        return;
    for (int i = 0; node->height && i < WIDTH; i++)
        drop(node->children[i]);
    g_free(node);
}

void ticks_set(ticks_t **place, ticks_t *ticks)
{
    ticks_t *old = *place;
    if (old == ticks)
        return;
    *place = ticks_keep(ticks);
    drop(old);
}

void ticks_clear(ticks_t **place)
{
    ticks_set(place, NULL);
}

uint32_t ticks_of(const ticks_t *node, uint32_t strand)
{
    while (node && reaches(node->height, strand)) {
        uint32_t shift = BITS * node->height;
        if (!shift)
            return node->ticks[strand];
        node = node->children[strand >> shift];
        strand &= (1U << shift) - 1;
    }
    return 0;
}

void ticks_raise(ticks_t **place, stamp_t stamp)
{
    if (!stamp.tick || ticks_know(*place, stamp))
        return;
    for (uint32_t strand = stamp.strand;;) {
        ticks_t *node = *place;
        uint32_t height = node ? node->height : 0;
        while (!reaches(height, strand))
            height++;
        if (!node || node->height < height) {
            ticks_t *higher = new_node(height, NULL);
            higher->references = 1;
            if (node)
                higher->children[0] = node;
            *place = higher;
        } else if (node->references > 1) {
            *place = new_node(height, node->children);
            (*place)->references = 1;
            node->references--;
        }
        if (!height) {
            (*place)->ticks[strand] = stamp.tick;
            return;
        }
        place = &(*place)->children[strand >> BITS * height];
        strand &= (1U << BITS * height) - 1;
    }
}

static ticks_t *child_at(ticks_t *node, uint32_t height, int index)
{
    return node->height == height ? node->children[index] : index == 0 ? node : NULL;
}

static ticks_t *combine_leaves(ticks_t *one, ticks_t *other, bool joins)
{
    uint32_t one_leads = 0, other_leads = 0, ticks[WIDTH];
    for (int i = 0; i < WIDTH; i++) {
        one_leads |= one->ticks[i] > other->ticks[i];
        other_leads |= one->ticks[i] < other->ticks[i];
    }
    if (!(joins ? one_leads : other_leads))
        return other;
    if (!(joins ? other_leads : one_leads))
        return one;
    for (int i = 0; i < WIDTH; i++)
        ticks[i] = (one->ticks[i] > other->ticks[i]) == joins ? one->ticks[i] : other->ticks[i];
    return new_node(0, ticks);
}

/* It makes a node only if neither will do, and of two that would, takes the other. So trees grow alike. */
static ticks_t *combine(ticks_t *one, ticks_t *other, bool joins)
{
    if (one == other)
        return one;
    if (!one || !other)
        return !joins ? NULL : one ? one : other;
    uint32_t height = MAX(one->height, other->height);
    if (!height)
        return combine_leaves(one, other, joins);
    ticks_t *children[WIDTH];
    bool is_one = true, is_other = true;
    for (int i = 0; i < WIDTH; i++) {
        ticks_t *left = child_at(one, height, i), *right = child_at(other, height, i);
        children[i] = left == right ? left : combine(left, right, joins);
        is_one &= children[i] == left;
        is_other &= children[i] == right;
    }
    return is_other ? other : is_one ? one : new_node(height, children);
}

void ticks_join(ticks_t **place, ticks_t *other)
{
    ticks_set(place, combine(*place, other, true));
}

void ticks_meet(ticks_t **place, ticks_t *other)
{
    ticks_set(place, combine(*place, other, false));
}

bool ticks_cover(ticks_t *ticks, ticks_t *other)
{
    ticks_t *joined = ticks_keep(combine(other, ticks, true));
    bool covers = joined == ticks;
    drop(joined);
    return covers;
}

void knowledge_add(knowledge_t *knowledge, moment_t moment)
{
    if (moment.ticks && moment.ticks != knowledge->last) {
        ticks_set(&knowledge->last, moment.ticks);
        ticks_join(&knowledge->all, moment.ticks);
    }
    ticks_raise(&knowledge->all, moment.own);
}

void knowledge_clear(knowledge_t *knowledge)
{
    ticks_clear(&knowledge->all);
    ticks_clear(&knowledge->last);
}

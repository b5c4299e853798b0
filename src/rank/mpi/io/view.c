#include "rank/mpi/io/view.h"

#include "rank/mpi/core/error.h"
#include "rank/mpi/io/external.h"

#include <stdlib.h>
#include <strings.h>

/* A step of a layout, with what finds a position without a walk from the start. */
typedef struct view_step {
    layout_step_t layout;
    int64_t first; /* the position of its first byte, which grows from each step to the next */
    int64_t each;  /* the bytes of one repetition */
    int64_t parent;
} view_step_t;

/* Returns the bytes of one repetition of the step. */
static int64_t index_step(view_step_t *steps, int64_t own, int64_t first)
{
    view_step_t *step = &steps[own];
    step->first = first;
    step->each = step->layout.body ? 0 : step->layout.length;
    for (int64_t child = own + 1; child <= own + step->layout.body; child += 1 + steps[child].layout.body) {
        steps[child].parent = own;
        step->each += steps[child].layout.count * index_step(steps, child, first + step->each);
    }
    return step->each;
}

static view_step_t *index_tile(const datatype_t *tile)
{
    bool is_dense = tile->blocks == 1 && tile->extent == tile->size;
    int64_t count = is_dense ? 0 : (int64_t)tile->step_count;
    view_step_t *steps = heap_zeroed(1 + count, sizeof *steps);
    steps->layout = is_dense ? (layout_step_t){.offset = tile->true_low, .count = 1, .length = INT64_MAX}
                             : (layout_step_t){.count = INT64_MAX, .stride = tile->extent, .body = count};
    for (int64_t i = 0; i < count; i++)
        steps[1 + i].layout = tile->steps[i];
    index_step(steps, 0, 0);
    return steps;
}

/* Of a sequence of blocks: where the first starts, and where the last starts and ends. */
typedef struct {
    int64_t first, last, end;
} edges_t;

/* The least that a block may start at after those. */
static int64_t least_start(edges_t edges, bool may_overlap)
{
    return may_overlap ? edges.last : edges.end;
}

static bool ascends(const layout_step_t *steps, size_t count, bool may_overlap, edges_t *edges_p)
{
    for (size_t i = 0; i < count; i += 1 + steps[i].body) {
        const layout_step_t *step = &steps[i];
        edges_t one = {0, 0, step->length};
        if (step->body && !ascends(step + 1, step->body, may_overlap, &one))
            return false;
        if (step->count > 1 && step->stride < least_start(one, may_overlap) - one.first)
            return false;
        if (i > 0 && step->offset + one.first < least_start(*edges_p, may_overlap))
            return false;
        int64_t travel = (step->count - 1) * step->stride;
        *edges_p = (edges_t){i > 0 ? edges_p->first : step->offset + one.first, step->offset + one.last + travel,
                             step->offset + one.end + travel};
    }
    return true;
}

/* Gives a reference to the type as it lies in the file. The classes of these errors are MPICH's. */
static int lay_out(const char *role, datatype_t *type, bool is_external, bool writable, datatype_t **laid_p)
{
    if (!type->committed)
        return fail(SIM_ERR_TYPE, "the %s is not committed", role);
    if (is_external)
        TRY(external_type(type, &type));
    else
        datatype_retain(type);
    if (type->true_low >= 0 && type->extent >= 0 && ascends(type->steps, type->step_count, !writable, &(edges_t){0})) {
        *laid_p = type;
        return SIM_SUCCESS;
    }
    datatype_release(type);
    return fail(SIM_ERR_IO, "the displacements of the %s are negative or descend%s", role,
                writable ? ", or its blocks overlap" : "");
}

static int find_representation(const char *representation, view_t *view)
{
    static const char known[][16] = {"external32", "native", "internal"};
    REQUIRE_POINTER(representation);
    for (size_t i = 0; i < sizeof known / sizeof *known; i++)
        if (strcasecmp(representation, known[i]) == 0) {
            view->representation = known[i];
            view->is_external = i == 0;
            return SIM_SUCCESS;
        }
    return fail(SIM_ERR_UNSUPPORTED_DATAREP, "the data representation \"%s\" is not native, internal or external32",
                representation);
}

int view_new(type_handle_t etype, type_handle_t filetype, const char *representation, bool writable, view_t *view_p)
{
    view_t view = {0};
    datatype_t *element;
    TRY(datatype_get(etype, &view.etype));
    TRY(datatype_get(filetype, &view.filetype));
    TRY(find_representation(representation, &view));
    if (view.etype->size && view.filetype->size % view.etype->size)
        return fail(SIM_ERR_ARG, "the filetype's %ld bytes are no whole number of etypes of %ld", view.filetype->size,
                    view.etype->size);
    TRY(lay_out("etype", view.etype, view.is_external, writable, &element));
    view.unit = element->size ? element->size : 1;
    datatype_release(element);
    TRY(lay_out("filetype", view.filetype, view.is_external, writable, &view.tile));
    view.steps = index_tile(view.tile);
    datatype_retain(view.etype);
    datatype_retain(view.filetype);
    *view_p = view;
    return SIM_SUCCESS;
}

void view_clear(view_t *view)
{
    datatype_release(view->etype);
    datatype_release(view->filetype);
    datatype_release(view->tile);
    free(view->steps);
}

int view_position_of(const view_t *view, int64_t offset, int64_t *position_p)
{
    if (offset < 0)
        return fail(SIM_ERR_ARG, "the offset %ld is negative", offset);
    if (__builtin_mul_overflow(offset, view->unit, position_p))
        return fail(SIM_ERR_ARG, "the offset %ld is past the largest file", offset);
    return view_check_range(view, *position_p, 0);
}

int view_check_range(const view_t *view, int64_t position, int64_t bytes)
{
    const datatype_t *tile = view->tile;
    __int128 end = (__int128)position + bytes, tiles = tile->size ? end / tile->size : 0;
    if (position < 0 || end >= INT64_MAX || view->displacement + tiles * tile->extent + tile->true_high >= INT64_MAX)
        return fail(SIM_ERR_ARG, "the access reaches past the largest file");
    return SIM_SUCCESS;
}

typedef struct {
    const view_step_t *steps;
    int64_t left;
    int64_t address, length; /* of a piece that may still grow */
    layout_visitor_t visit;
    void *context;
} walk_t;

static void add_block(walk_t *walk, int64_t address, int64_t length)
{
    if (walk->length && walk->address + walk->length != address) {
        bool goes_on = walk->visit(walk->context, walk->address, walk->length);
        walk->length = 0;
        walk->left = goes_on ? walk->left : 0;
    }
    length = length < walk->left ? length : walk->left;
    walk->address = walk->length ? walk->address : address;
    walk->length += length;
    walk->left -= length;
}

/* The child of the step that has that position, which is in the step's first repetition. */
static int64_t child_at(const view_step_t *steps, int64_t own, int64_t position)
{
    int64_t low = own + 1, high = own + steps[own].layout.body;
    while (low < high) {
        int64_t middle = (low + high + 1) / 2;
        if (steps[middle].first <= position)
            low = middle;
        else
            high = middle - 1;
    }
    while (steps[low].parent != own)
        low = steps[low].parent;
    return low;
}

/* Leaves out the step's first `skip` bytes. */
static void walk_step(walk_t *walk, int64_t own, int64_t base, int64_t skip)
{
    const view_step_t *steps = walk->steps, *step = &steps[own];
    int64_t repetition = skip / step->each;
    for (skip %= step->each; repetition < step->layout.count && walk->left > 0; repetition++, skip = 0) {
        int64_t address = base + step->layout.offset + repetition * step->layout.stride, wanted = step->first + skip;
        if (!step->layout.body) {
            add_block(walk, address + skip, step->each - skip);
            continue;
        }
        for (int64_t child = skip ? child_at(steps, own, wanted) : own + 1;
             child <= own + step->layout.body && walk->left > 0; child += 1 + steps[child].layout.body)
            walk_step(walk, child, address, wanted > steps[child].first ? wanted - steps[child].first : 0);
    }
}

void view_walk(const view_t *view, int64_t position, int64_t bytes, layout_visitor_t visit, void *context)
{
    walk_t walk = {.steps = view->steps, .left = bytes, .visit = visit, .context = context};
    if (view->tile->size)
        walk_step(&walk, 0, view->displacement, position);
    if (walk.length)
        visit(context, walk.address, walk.length);
}

static bool keep_address(void *context, int64_t address, int64_t length)
{
    (void)length;
    *(int64_t *)context = address;
    return false;
}

int64_t view_address(const view_t *view, int64_t position)
{
    int64_t address = view->displacement;
    view_walk(view, position, 1, keep_address, &address);
    return address;
}

int64_t view_bytes_within(const view_t *view, int64_t position, int64_t bytes, int64_t file_size)
{
    if (bytes == 0 || view_address(view, position + bytes - 1) < file_size)
        return bytes;
    int64_t low = 0, high = bytes - 1;
    while (low < high) {
        int64_t middle = low + (high - low) / 2;
        if (view_address(view, position + middle) < file_size)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int64_t view_end(const view_t *view, int64_t file_size)
{
    const datatype_t *tile = view->tile;
    if (file_size <= view->displacement)
        return 0;
    __int128 tiles = tile->extent ? (file_size - view->displacement) / tile->extent + 1 : 1, most = tiles * tile->size;
    int64_t bytes = view_bytes_within(view, 0, most < INT64_MAX / 2 ? (int64_t)most : INT64_MAX / 2, file_size);
    return (bytes + view->unit - 1) / view->unit;
}

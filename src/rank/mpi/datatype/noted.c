#include "rank/mpi/datatype/noted.h"

void items_note_in_slot(const items_t *items, buffer_role_t role, int32_t slot)
{
    size_t step_count = 0;
    const layout_step_t *steps = items->blocks > 1 ? items_layout(items, &step_count) : NULL;
    notes_stage((note_t){NOTE_BUFFER, role, .extra_bytes = step_count * sizeof *steps, .key = slot,
                         .address = items->base + (steps ? 0 : items->type->true_low), .bytes = items->bytes},
                steps);
}

void items_note(const items_t *items, buffer_role_t role)
{
    int64_t low, high;
    if (!notes_are_wanted() || !items->bytes)
        return;
    items_span(items, &low, &high);
    if (notes_watch(items->base + low, high - low) != WATCHED_NOT)
        items_note_in_slot(items, role, 0);
}

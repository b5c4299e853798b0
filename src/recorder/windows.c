/* Windows, their epochs and their operations. */
#include "command/assertions.h"
#include "command/blocks.h"
#include "command/hints.h"
#include "command/outstanding.h"
#include "recorder/wrap.h"

#include <stdlib.h>

typedef struct {
    outstanding_t outstanding;
    int size;
    int32_t id;
    hints_t hints;
    MPI_Group group;
} window_t;

static handles_t windows;
static ids_t window_ids;

static window_t *window_of(MPI_Win handle)
{
    static window_t unknown;
    window_t *window = handles_get(&windows, HANDLE_KEY(handle));
    if (window)
        return window;
    part_give_up("it uses a window from a call that the recorder does not know");
    unknown.group = MPI_GROUP_EMPTY;
    return &unknown;
}

static entry_t on_window(command_kind_t kind, MPI_Win handle, int rank, uint32_t flags)
{
    entry_t entry = entry_of(kind);
    entry.command.object = window_of(handle)->id;
    entry.command.peer = rank;
    entry.command.flags = flags;
    return entry;
}

static void apply_hints(hints_t *hints, MPI_Info info)
{
    for (int key = 0; info != MPI_INFO_NULL && key < HINT_KEY_COUNT; key++) {
        char value[HINT_VALUE_BYTES];
        int found;
        if (PMPI_Info_get(info, hints_key(key), sizeof value - 1, value, &found) == MPI_SUCCESS && found)
            hints_set(hints, key, value);
    }
}

static void note_creation(window_flavor_t flavor, MPI_Aint bytes, MPI_Aint unit, MPI_Info info, MPI_Comm comm,
                          MPI_Win handle)
{
    window_t *window = allocate(1, sizeof *window);
    *window = (window_t){.id = ids_take(&window_ids)};
    apply_hints(&window->hints, info);
    PMPI_Comm_group(comm, &window->group);
    PMPI_Comm_size(comm, &window->size);
    handles_set(&windows, HANDLE_KEY(handle), window);
    entry_t entry = entry_of(COMMAND_WIN_CREATE);
    entry.command.object = comm_of(comm)->id;
    entry.command.new_object = window->id;
    entry.command.flavor = flavor;
    entry.command.bytes = bytes;
    entry.command.unit = unit;
    entry.command.flags = hints_flags(&window->hints);
    call_note(&entry);
}

AROUND(Win_free, , (MPI_Win * handle), (handle))
{
    MPI_Win old = *handle;
    int result = real(handle);
    window_t *window = handles_get(&windows, HANDLE_KEY(old));
    if (result != MPI_SUCCESS || !window)
        return result;
    entry_t entry = on_window(COMMAND_WIN_FREE, old, 0, 0);
    call_note(&entry);
    handles_set(&windows, HANDLE_KEY(old), NULL);
    ids_give(&window_ids, window->id);
    PMPI_Group_free(&window->group);
    outstanding_destroy(&window->outstanding);
    free(window);
    return result;
}

static void note_region(command_kind_t kind, MPI_Win handle, const void *base, MPI_Aint bytes)
{
    entry_t entry = on_window(kind, handle, 0, 0);
    entry.command.address = (uintptr_t)base;
    entry.command.bytes = bytes;
    call_note(&entry);
}

static void note_name(MPI_Win handle, const char *name)
{
    entry_t entry = on_window(COMMAND_WIN_NAME, handle, 0, 0);
    entry.command.data_bytes = (int64_t)strnlen(entry.text = name, MPI_MAX_OBJECT_NAME - 1);
    call_note(&entry);
}

static void note_plain(command_kind_t kind, MPI_Win handle, int rank, uint32_t flags)
{
    entry_t entry = on_window(kind, handle, rank, flags);
    call_note(&entry);
}

static void note_lock(MPI_Win handle, int rank, uint32_t flags)
{
    if (rank != MPI_PROC_NULL)
        note_plain(COMMAND_LOCK, handle, rank, flags);
}

/* `rank` is NULL for all targets. As in a simulation, a flush with nothing to complete is a poll. */
static void note_completion(command_kind_t kind, MPI_Win handle, const int *rank, uint32_t flags)
{
    if (rank && *rank == MPI_PROC_NULL)
        return;
    window_t *window = window_of(handle);
    int target = rank ? *rank : ANY_PEER;
    if (outstanding_settle(&window->outstanding, target, flags & FLAG_LOCAL) || kind != COMMAND_FLUSH)
        note_plain(kind, handle, target, flags);
    else
        call_note_poll();
}

static void note_hints(MPI_Win handle, MPI_Info info)
{
    window_t *window = window_of(handle);
    apply_hints(&window->hints, info);
    note_plain(COMMAND_WIN_HINTS, handle, 0, hints_flags(&window->hints));
}

static uint32_t assertions_of(int modes)
{
    return assertions_from_modes(ASSERTION_MODES(MPI_MODE_), modes);
}

static void note_group(command_kind_t kind, MPI_Group group, int modes, MPI_Win handle)
{
    entry_t entry = on_window(kind, handle, 0, assertions_of(modes));
    int64_t *list = group_translate(group, window_of(handle)->group, &entry.command.list_count);
    entry.list = list;
    call_note(&entry);
    free(list);
}

typedef struct {
    int rank;
    MPI_Aint displacement;
    items_t items;
    MPI_Win window;
} target_t;

/* `operand` and `result` have no bytes if the operation has none. */
static void note_operation(command_kind_t kind, items_t operand, items_t result, target_t target, MPI_Op op,
                           form_t form)
{
    entry_t entry = on_window(kind, target.window, target.rank, 0);
    command_t *command = &entry.command;
    command->displacement = target.displacement;
    command->bytes = kind == COMMAND_GET || op == MPI_NO_OP ? target.items.bytes : operand.bytes;
    command->blocks = blocks_at_origin(operand.blocks, result.blocks);
    command->target_blocks = target.items.blocks;
    if (command_has(kind, TRAIT_ACCUMULATES)) {
        command->element = target.items.element;
        command->reduction = reduction_of(op);
    }
    window_t *window = window_of(target.window);
    bool happens = target.rank != MPI_PROC_NULL && command->bytes && target.rank < window->size;
    /* Results and near targets matter only to a simulated rank, which must stop for them. */
    unsigned owed = outstanding_owed_by(operand.bytes != 0, false);
    if (happens && !outstanding_add(&window->outstanding, target.rank, owed))
        out_of_memory();
    request_note(happens ? &entry : NULL, form, 0);
}

/* clang-format off */
#define NOTHING ((items_t){0})
#define OPERAND(count, type) (op == MPI_NO_OP ? NOTHING : items_of(count, type))
#define ITEMS(x, count_t) void *x, count_t x##_count, MPI_Datatype x##_type
#define ITEMS_ARGUMENTS(x) x, x##_count, x##_type
#define TARGET(count_t) int rank, MPI_Aint displacement, count_t count, MPI_Datatype type
#define TARGET_ARGUMENTS rank, displacement, count, type
#define THE_TARGET(count) ((target_t){rank, displacement, items_of(count, type), win})

#define OPERATION(name, started, suffix, parameters, arguments, kind, operand, result, op) \
    AFTER(name, suffix, (SPREAD parameters, MPI_Win win), (SPREAD arguments, win), \
          note_operation(kind, operand, result, THE_TARGET(count), op, BLOCKING)) \
    AFTER(started, suffix, (SPREAD parameters, MPI_Win win, MPI_Request *request), (SPREAD arguments, win, request), \
          note_operation(kind, operand, result, THE_TARGET(count), op, STARTED(request)))

#define ALLOCATION(name, suffix, unit_t, flavor) \
    AFTER(name, suffix, (MPI_Aint bytes, unit_t unit, MPI_Info info, MPI_Comm comm, void *base, MPI_Win *win), \
          (bytes, unit, info, comm, base, win), note_creation(flavor, bytes, unit, info, comm, *win))

#define WINDOWS(suffix, count_t, unit_t) \
    AFTER(Win_create, suffix, (void *base, MPI_Aint bytes, unit_t unit, MPI_Info info, MPI_Comm comm, MPI_Win *win), \
          (base, bytes, unit, info, comm, win), note_creation(WINDOW_CREATE, bytes, unit, info, comm, *win)) \
    ALLOCATION(Win_allocate, suffix, unit_t, WINDOW_ALLOCATE) \
    ALLOCATION(Win_allocate_shared, suffix, unit_t, WINDOW_SHARED) \
    OPERATION(Put, Rput, suffix, (const ITEMS(out, count_t), TARGET(count_t)), \
              (ITEMS_ARGUMENTS(out), TARGET_ARGUMENTS), COMMAND_PUT, items_of(out_count, out_type), NOTHING, \
              MPI_REPLACE) \
    OPERATION(Get, Rget, suffix, (ITEMS(in, count_t), TARGET(count_t)), (ITEMS_ARGUMENTS(in), TARGET_ARGUMENTS), \
              COMMAND_GET, NOTHING, items_of(in_count, in_type), MPI_NO_OP) \
    OPERATION(Accumulate, Raccumulate, suffix, (const ITEMS(out, count_t), TARGET(count_t), MPI_Op op), \
              (ITEMS_ARGUMENTS(out), TARGET_ARGUMENTS, op), COMMAND_ACCUMULATE, OPERAND(out_count, out_type), NOTHING, \
              op) \
    OPERATION(Get_accumulate, Rget_accumulate, suffix, \
              (const ITEMS(out, count_t), ITEMS(in, count_t), TARGET(count_t), MPI_Op op), \
              (ITEMS_ARGUMENTS(out), ITEMS_ARGUMENTS(in), TARGET_ARGUMENTS, op), COMMAND_GET_ACCUMULATE, \
              OPERAND(out_count, out_type), items_of(in_count, in_type), op)

WITH_LARGE_COUNTS(WINDOWS)

AFTER(Fetch_and_op, ,
      (const void *out, void *in, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Op op, MPI_Win win),
      (out, in, type, rank, displacement, op, win),
      note_operation(COMMAND_FETCH_AND_OP, OPERAND(1, type), NOTHING, THE_TARGET(1), op, BLOCKING))
AFTER(Compare_and_swap, ,
      (const void *out, const void *expected, void *in, MPI_Datatype type, int rank, MPI_Aint displacement, MPI_Win win),
      (out, expected, in, type, rank, displacement, win),
      note_operation(COMMAND_COMPARE_AND_SWAP, items_of(1, type), NOTHING, THE_TARGET(1), MPI_REPLACE, BLOCKING))

AFTER(Win_create_dynamic, , (MPI_Info info, MPI_Comm comm, MPI_Win *win), (info, comm, win),
      note_creation(WINDOW_DYNAMIC, 0, 1, info, comm, *win))
AFTER(Win_attach, , (MPI_Win win, void *base, MPI_Aint bytes), (win, base, bytes),
      note_region(COMMAND_WIN_ATTACH, win, base, bytes))
AFTER(Win_detach, , (MPI_Win win, const void *base), (win, base), note_region(COMMAND_WIN_DETACH, win, base, 0))
AFTER(Win_set_name, , (MPI_Win win, const char *name), (win, name), note_name(win, name))
AFTER(Win_set_info, , (MPI_Win win, MPI_Info info), (win, info), note_hints(win, info))

AFTER(Win_fence, , (int modes, MPI_Win win), (modes, win),
      note_completion(COMMAND_FENCE, win, NULL, assertions_of(modes)))
AFTER(Win_post, , (MPI_Group group, int modes, MPI_Win win), (group, modes, win),
      note_group(COMMAND_POST, group, modes, win))
AFTER(Win_start, , (MPI_Group group, int modes, MPI_Win win), (group, modes, win),
      note_group(COMMAND_START, group, modes, win))
AFTER(Win_complete, , (MPI_Win win), (win), note_completion(COMMAND_COMPLETE, win, NULL, 0))
AFTER(Win_wait, , (MPI_Win win), (win), note_plain(COMMAND_WIN_WAIT, win, 0, 0))
AFTER(Win_test, , (MPI_Win win, int *flag), (win, flag),
      *flag ? note_plain(COMMAND_WIN_WAIT, win, 0, 0) : call_note_poll())
AFTER(Win_lock, , (int type, int rank, int modes, MPI_Win win), (type, rank, modes, win),
      note_lock(win, rank, assertions_of(modes) | (type == MPI_LOCK_EXCLUSIVE ? FLAG_EXCLUSIVE : 0)))
AFTER(Win_unlock, , (int rank, MPI_Win win), (rank, win), note_completion(COMMAND_UNLOCK, win, &rank, 0))
AFTER(Win_lock_all, , (int modes, MPI_Win win), (modes, win),
      note_plain(COMMAND_LOCK_ALL, win, 0, assertions_of(modes)))
AFTER(Win_unlock_all, , (MPI_Win win), (win), note_completion(COMMAND_UNLOCK_ALL, win, NULL, 0))
AFTER(Win_flush, , (int rank, MPI_Win win), (rank, win), note_completion(COMMAND_FLUSH, win, &rank, 0))
AFTER(Win_flush_local, , (int rank, MPI_Win win), (rank, win),
      note_completion(COMMAND_FLUSH, win, &rank, FLAG_LOCAL))
AFTER(Win_flush_all, , (MPI_Win win), (win), note_completion(COMMAND_FLUSH, win, NULL, 0))
AFTER(Win_flush_local_all, , (MPI_Win win), (win), note_completion(COMMAND_FLUSH, win, NULL, FLAG_LOCAL))
AFTER(Win_sync, , (MPI_Win win), (win), call_note_poll())
/* clang-format on */

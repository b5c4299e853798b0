#include "stack/walk.h"

#include <stdlib.h>
#include <unwind.h>

typedef struct {
    stack_path_t *path;
    const verdicts_t *verdicts;
    uint64_t number;
    uintptr_t first; /* the return address into the first caller, until the walk has come there */
    int own_frames;  /* that it has passed on its way there */
    int steps, unnamed;
    bool has_script;
} walk_t;

/* These functions return whether the walk goes on. */

static bool add(walk_t *walk, known_frame_t *frame)
{
    stack_path_t *path = walk->path;
    if (frame->last_walk != walk->number) {
        frame->last_walk = walk->number;
        path->frames[path->count++] = frame;
        if (!frame->verdict && walk->verdicts)
            frame->verdict = verdicts_find(walk->verdicts, frame->key);
        bool ends = verdict_ends_path(frame->verdict, &walk->unnamed);
        path->id = ends && path->count == 1 ? frame->id : callers_mix(path->id, frame->id);
        if (ends)
            return false;
    }
    return ++walk->steps < MAX_CALLERS;
}

/* The script's frames take the place of all the interpreter's own. */
static bool add_script(walk_t *walk)
{
    python_frame_t frame;
    for (bool found = python_innermost_frame(&frame); found; found = python_next_frame(&frame)) {
        known_frame_t *known = known_python_frame(&frame);
        walk->has_script = true;
        if (!known || !add(walk, known))
            return false;
    }
    return true;
}

static bool visit(walk_t *walk, known_frame_t *frame)
{
    if (walk->first) {
        walk->first = frame->id == walk->first ? 0 : walk->first;
        return ++walk->own_frames < MAX_CALLERS;
    }
    if (!frame->caller.file)
        known_describe(frame);
    if (frame->is_interpreter && !walk->has_script && !add_script(walk))
        return false;
    return frame->is_interpreter && walk->has_script ? ++walk->steps < MAX_CALLERS : add(walk, frame);
}

/* The first caller takes no unwinding. */
static bool begin(walk_t *walk, stack_path_t *path, const void *return_address, const verdicts_t *verdicts)
{
    static uint64_t walks;
    *walk = (walk_t){.path = path, .verdicts = verdicts, .number = ++walks, .first = (uintptr_t)return_address};
    path->id = 0;
    path->count = 0;
    known_frame_t *frame = return_address ? known_native_frame(walk->first) : NULL;
    if (frame && !frame->caller.file)
        known_describe(frame);
    return frame && add(walk, frame);
}

#ifdef __x86_64__
/* Asking for its frame's address gives this function a frame pointer, which leads to its caller's registers. */
__attribute__((noinline, no_sanitize("address"))) bool
stack_walk_by_rules(stack_path_t *path, const void *return_address, const verdicts_t *verdicts)
{
    walk_t walk;
    if (!begin(&walk, path, return_address, verdicts))
        return true;
    const uintptr_t *own = __builtin_frame_address(0);
    uintptr_t bp = own[0], ip = own[1], sp = (uintptr_t)(own + 2);
    for (known_frame_t *frame = known_native_frame(ip); frame && visit(&walk, frame); frame = frame->last_caller) {
        const frame_rule_t *rule = &frame->rule;
        if (rule->end == END_UNREAD)
            frame->rule = cfi_read_rule(ip);
        if (rule->end == END_OF_STACK || rule->end == END_IS_UNUSUAL)
            return rule->end == END_OF_STACK;
        uintptr_t end = (rule->end == END_FROM_SP ? sp : bp) + rule->end_offset;
        if (rule->end == END_STORED)
            end = *(const uintptr_t *)end;
        if (end <= sp)
            return false;
        if (rule->bp != BP_UNCHANGED)
            bp = *(const uintptr_t *)((rule->bp == BP_FROM_END ? end : bp) + rule->bp_offset);
        ip = ((const uintptr_t *)end)[-1];
        sp = end;
        if (!frame->last_caller || frame->last_caller->id != ip)
            frame->last_caller = ip ? known_native_frame(ip) : NULL;
    }
    return true;
}
#else
bool stack_walk_by_rules(stack_path_t *path, const void *return_address, const verdicts_t *verdicts)
{
    walk_t walk;
    return !begin(&walk, path, return_address, verdicts);
}
#endif

static _Unwind_Reason_Code visit_context(struct _Unwind_Context *context, void *walk)
{
    uintptr_t ip = _Unwind_GetIP(context);
    known_frame_t *frame = ip ? known_native_frame(ip) : NULL;
    return frame && visit(walk, frame) ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void stack_walk_by_libgcc(stack_path_t *path, const void *return_address, const verdicts_t *verdicts)
{
    walk_t walk;
    if (begin(&walk, path, return_address, verdicts))
        _Unwind_Backtrace(visit_context, &walk);
}

void stack_walk(stack_path_t *path, const void *return_address, const verdicts_t *verdicts)
{
    if (!stack_walk_by_rules(path, return_address, verdicts))
        stack_walk_by_libgcc(path, return_address, verdicts);
}

char *stack_encode(const stack_path_t *path, int64_t *bytes_p)
{
    size_t bound = 0;
    for (int i = 0; i < path->count; i++)
        bound += caller_bound(&path->frames[i]->caller);
    char *list = bound ? malloc(bound) : NULL, *end = list;
    for (int i = 0; list && i < path->count; i++)
        end = caller_encode(end, &path->frames[i]->caller, i ? &path->frames[i - 1]->caller : NULL);
    *bytes_p = list ? end - list : 0;
    return list;
}

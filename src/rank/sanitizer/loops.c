#include "rank/sanitizer/loops.h"

#include "rank/runtime/modules.h"
#include "rank/sanitizer/thread.h"
#include "rank/sanitizer/x86.h"

#include <gnu/lib-names.h>
#include <stdlib.h>
#include <strings.h>

#ifdef __x86_64__
enum { KNOWS_CODE = true };
#else
enum { KNOWS_CODE = false };
#endif

enum { MOST_NODES = 256, MOST_STEPS = 1 << 15, MOST_LOOPS = 4, MOST_NESTED_CALLS = 2, NO_NODE = -1, NOWHERE = 1 };

/* Of a call, in a loop that waits. */
typedef enum { ROLE_FOREIGN, ROLE_HARMLESS, ROLE_LOAD, ROLE_SYNC } role_t;

typedef struct {
    uintptr_t slot;
    role_t role;
} import_t;

static import_t *imports;
static size_t import_count;

/* A loop may call any function of libc or libm that returns. */
static role_t role_of_name(const char *name, void *libc)
{
    static const struct {
        char prefix[28];
        role_t role;
    } roles[] = {{"MPI_Win_sync", ROLE_SYNC},
                 {"PMPI_Win_sync", ROLE_SYNC},
                 {"__tsan_read", ROLE_LOAD},
                 {"__tsan_volatile_read", ROLE_LOAD},
                 {"__tsan_unaligned_read", ROLE_LOAD},
                 {"__tsan_", ROLE_HARMLESS},
                 {"MPI_Win_flush", ROLE_HARMLESS},
                 {"MPI_Iprobe", ROLE_HARMLESS},
                 {"MPI_Test", ROLE_HARMLESS},
                 {"MPI_Wtime", ROLE_HARMLESS},
                 {"abort", ROLE_FOREIGN},
                 {"exit", ROLE_FOREIGN},
                 {"_exit", ROLE_FOREIGN},
                 {"__assert_fail", ROLE_FOREIGN},
                 {"__stack_chk_fail", ROLE_FOREIGN}};
    for (size_t i = 0; i < sizeof roles / sizeof *roles; i++)
        if (strncasecmp(name, roles[i].prefix, strlen(roles[i].prefix)) == 0)
            return roles[i].role;
    return dlsym(libc, name) ? ROLE_HARMLESS : ROLE_FOREIGN;
}

static void add_import(const char *name, uintptr_t slot, void *libc)
{
    role_t role = role_of_name(name, libc);
    if (role == ROLE_FOREIGN)
        return;
    imports = checked(reallocarray(imports, import_count + 1, sizeof *imports));
    imports[import_count++] = (import_t){slot, role};
}

void loops_open(void)
{
    void *libm = dlopen(LIBM_SO, RTLD_LAZY | RTLD_NOLOAD), *libc = libm ? libm : dlopen(LIBC_SO, RTLD_LAZY);
    FOR_EACH_MODULE(module)
    if (KNOWS_CODE && module_mentions(module, "__tsan_read") &&
        (module_mentions(module, "MPI_Win_sync") || module_mentions(module, "mpi_win_sync")))
        module_visit_imports(module, add_import, libc);
    dlerror(); /* or the program would find that of a failed search */
}

static role_t role_of_slot(uintptr_t slot)
{
    for (size_t i = 0; i < import_count; i++)
        if (imports[i].slot == slot)
            return imports[i].role;
    return ROLE_FOREIGN;
}

/* The segment of code that may be read. */
typedef struct {
    uintptr_t start, end;
    int steps_left;
} code_t;

static instruction_t decode(code_t *code, uintptr_t address)
{
    bool may_read = address >= code->start && address + X86_READ_BYTES <= code->end && code->steps_left-- > 0;
    return may_read ? x86_decode(address) : (instruction_t){.flow = FLOW_UNKNOWN};
}

/* The instructions that a breadth-first search has reached. */
typedef struct {
    struct {
        uintptr_t address, next, callee;
        int parent;
        role_t role;
    } nodes[MOST_NODES];
    int count;
    int first_return;
} search_t;

static void reach(search_t *search, uintptr_t address, int parent)
{
    for (int i = 0; i < search->count; i++)
        if (search->nodes[i].address == address)
            return;
    if (search->count == MOST_NODES)
        return;
    search->nodes[search->count].address = address;
    search->nodes[search->count++].parent = parent;
}

static role_t role_of_call(code_t *code, instruction_t call, int depth);

/* Gives the node of the first MPI_Win_sync that it reaches, which must be at `goal` unless that is 0. */
static int find_sync(code_t *code, search_t *search, uintptr_t start, uintptr_t goal, int depth)
{
    search->count = 0;
    search->first_return = NO_NODE;
    reach(search, start, NO_NODE);
    for (int node = 0; node < search->count; node++) {
        instruction_t instruction = decode(code, search->nodes[node].address);
        flow_t flow = instruction.flow;
        role_t role = flow == FLOW_CALL ? role_of_call(code, instruction, depth) : ROLE_HARMLESS;
        search->nodes[node].role = role;
        search->nodes[node].next = instruction.next;
        search->nodes[node].callee = flow == FLOW_CALL ? instruction.target : 0;
        if (role == ROLE_SYNC && (!goal || search->nodes[node].address == goal))
            return node;
        if (flow == FLOW_RETURN && search->first_return == NO_NODE)
            search->first_return = node;
        if (flow == FLOW_ON || flow == FLOW_BRANCH || (flow == FLOW_CALL && role != ROLE_FOREIGN))
            reach(search, instruction.next, node);
        if (flow == FLOW_BRANCH || (flow == FLOW_JUMP && !instruction.is_indirect))
            reach(search, instruction.target, node);
    }
    return NO_NODE;
}

/* A function of the program counts as what it calls, unless it has a waiting loop of its own. */
static role_t role_of_call(code_t *code, instruction_t call, int depth)
{
    if (call.is_indirect)
        return role_of_slot(call.target);
    instruction_t stub = decode(code, call.target);
    stub = stub.flow == FLOW_ON ? decode(code, stub.next) : stub;
    if (stub.flow == FLOW_JUMP && stub.is_indirect)
        return role_of_slot(stub.target);
    if (depth == MOST_NESTED_CALLS)
        return ROLE_FOREIGN;
    search_t search;
    int sync = find_sync(code, &search, call.target, 0, depth + 1);
    if (sync == NO_NODE)
        return search.first_return != NO_NODE ? ROLE_HARMLESS : ROLE_FOREIGN;
    return find_sync(code, &search, search.nodes[sync].next, search.nodes[sync].address, depth + 1) == NO_NODE
               ? ROLE_SYNC
               : ROLE_FOREIGN;
}

/* The last page is mapped to its end. */
static int find_segment(struct dl_phdr_info *object, size_t size, void *argument)
{
    const uintptr_t page_bytes = 4096;
    code_t *code = argument;
    (void)size;
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = object->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD && code->start - start < segment->p_memsz) {
            *code = (code_t){start, (start + segment->p_memsz + page_bytes - 1) & -page_bytes, MOST_STEPS};
            return 1;
        }
    }
    return 0;
}

typedef struct {
    uintptr_t sync, after;
    int length; /* 0 if there is no way round */
    int load_count;
    uintptr_t loads[MAX_LOADS_IN_LOOP];
} loop_t;

/* Its loads are the calls of `callee`, or with 0 those of the hooks. */
static void trace_loop(code_t *code, loop_t *loop, uintptr_t callee)
{
    search_t search;
    for (int node = find_sync(code, &search, loop->after, loop->sync, 0); node != NO_NODE;
         node = search.nodes[node].parent) {
        loop->length++;
        bool loads = callee ? search.nodes[node].callee == callee : search.nodes[node].role == ROLE_LOAD;
        if (loads && loop->load_count < MAX_LOADS_IN_LOOP)
            loop->loads[loop->load_count++] = search.nodes[node].next;
    }
}

/* A loop that has a shorter one inside it is at work between its waits. */
static bool encloses(code_t *code, const loop_t *loop, const loop_t *other)
{
    search_t search;
    return other->length && other->length < loop->length &&
           find_sync(code, &search, loop->after, other->sync, 0) != NO_NODE &&
           find_sync(code, &search, other->after, loop->sync, 0) != NO_NODE;
}

static int find_waiting_loads(code_t *code, uintptr_t pc, uintptr_t callee, uintptr_t loads[MAX_LOADS_IN_LOOP])
{
    search_t search;
    loop_t loops[MOST_LOOPS];
    int loop_count = 0, count = 0;
    find_sync(code, &search, pc, NOWHERE, 0);
    for (int node = 0; node < search.count && loop_count < MOST_LOOPS; node++) {
        if (search.nodes[node].role != ROLE_SYNC)
            continue;
        loops[loop_count] = (loop_t){search.nodes[node].address, .after = search.nodes[node].next};
        trace_loop(code, &loops[loop_count++], callee);
    }
    for (const loop_t *loop = loops; loop < loops + loop_count; loop++) {
        bool waits = true;
        for (int other = 0; other < loop_count; other++)
            waits = waits && !encloses(code, loop, &loops[other]);
        for (int i = 0; waits && i < loop->load_count && count < MAX_LOADS_IN_LOOP; i++)
            loads[count++] = loop->loads[i];
    }
    return count;
}

static bool find_code(uintptr_t pc, code_t *code_p)
{
    *code_p = (code_t){.start = pc};
    return import_count && dl_iterate_phdr(find_segment, code_p);
}

int loops_find_waiting_loads(uintptr_t pc, uintptr_t loads[MAX_LOADS_IN_LOOP])
{
    code_t code;
    return find_code(pc, &code) ? find_waiting_loads(&code, pc, 0, loads) : 0;
}

bool loops_caller_waits(uintptr_t pc, uintptr_t return_address)
{
    const int call_bytes = 5;
    code_t code;
    if (!find_code(return_address, &code))
        return false;
    instruction_t call = decode(&code, return_address - call_bytes);
    if (call.flow != FLOW_CALL || call.next != return_address)
        return false;
    search_t search;
    find_sync(&code, &search, call.target, NOWHERE, 1);
    int node = search.first_return;
    while (node != NO_NODE && search.nodes[node].next != pc)
        node = search.nodes[node].parent;
    uintptr_t calls[MAX_LOADS_IN_LOOP];
    return node != NO_NODE && find_waiting_loads(&code, return_address, call.target, calls) > 0;
}

#include "rank/abi/openmpi/abi.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>

#define IS_HANDLE (UINT64_C(1) << 63)
#define TWICE(half) ((uint32_t)(half) * (UINT64_C(1) << 32 | 1))

/* Both flags change it: an operation's is the bit 2, and a request's a byte of 0. */
#define UNTOUCHED UINT64_C(0xa5a5a5a5a5a5a5a5)

enum { WORDS = 64, SIZES = 28, FIRST_CREATED_INTEGER = 256 };

/* It stands for a group, whose first field is never read. */
typedef struct {
    handle_t comm;
    int size[SIZES];
} peers_t;

typedef struct {
    uint64_t words[WORDS];
    peers_t peers;
} stand_in_t;

/* C++ takes the low bits of these addresses for flags, and must find none. */
#define PREDEFINED_PEERS EXPORT __attribute__((aligned(1024))) peers_t
PREDEFINED_PEERS rmasim_world_peers = {SIM_COMM_WORLD, {0}};
PREDEFINED_PEERS rmasim_self_peers = {SIM_COMM_SELF, {[0 ... SIZES - 1] = 1}};
PREDEFINED_PEERS rmasim_null_peers;

#define FILLED(bytes, word) [(bytes) / sizeof(uint64_t)] = {[0 ...(bytes) / sizeof(uint64_t) - 1] = (word)}
uint64_t MPI_COMM_WORLD FILLED(512, (uintptr_t)&rmasim_world_peers);
uint64_t MPI_COMM_SELF FILLED(512, (uintptr_t)&rmasim_self_peers);
uint64_t MPI_COMM_NULL FILLED(512, (uintptr_t)&rmasim_null_peers);

#define KNOWN_TYPE(name, symbol, fortran) uint64_t MPI_##name FILLED(512, IS_HANDLE | SIM_##name);
#define NUMBERED(name, symbol, fortran) uint64_t MPI_##name FILLED(256, TWICE(fortran));
#define EMPTY_512(name, symbol, fortran) uint64_t MPI_##name FILLED(512, 0);
#define EMPTY_1024(name, symbol, fortran) uint64_t MPI_##name FILLED(1024, 0);
#define EMPTY_1536(name, symbol, fortran) uint64_t MPI_##name FILLED(1536, 0);
#define EMPTY_2048(name, symbol, fortran) uint64_t MPI_##name FILLED(2048, 0);
OPEN_MPI_KNOWN_TYPES(KNOWN_TYPE)
OPEN_MPI_OTHER_TYPES(EMPTY_512)
OPEN_MPI_GROUPS(NUMBERED)
OPEN_MPI_REQUESTS(NUMBERED)
OPEN_MPI_MESSAGES(NUMBERED)
OPEN_MPI_INFOS(NUMBERED)
OPEN_MPI_WINDOWS(EMPTY_512)
OPEN_MPI_SESSIONS(EMPTY_512)
OPEN_MPI_ERRHANDLERS(EMPTY_1024)
OPEN_MPI_FILES(EMPTY_1536)
OPEN_MPI_OPS(EMPTY_2048)

/* A program may pass anything for a handle that the call ignores, so a handle is known by its address alone. Each chunk
 * is mapped when it is first needed, and C programs touch few of its pages. */
static const int chunk_starts[] = {0, 1 << 8, 1 << 12, 1 << 16, 1 << 19, MAX_OBJECT_ID};
enum { CHUNK_COUNT = sizeof chunk_starts / sizeof *chunk_starts - 1 };
static stand_in_t *_Atomic stand_in_chunks[HANDLE_KIND_COUNT][CHUNK_COUNT];

static size_t chunk_bytes(int chunk)
{
    return (chunk_starts[chunk + 1] - chunk_starts[chunk]) * sizeof(stand_in_t);
}

static void map_chunk(handle_kind_t kind, int chunk)
{
    stand_in_t *none = NULL;
    stand_in_t *mapped =
        mmap(NULL, chunk_bytes(chunk), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapped == MAP_FAILED)
        core.heap_exhausted();
    if (!atomic_compare_exchange_strong(&stand_in_chunks[kind][chunk], &none, mapped))
        munmap(mapped, chunk_bytes(chunk));
}

static stand_in_t *stand_in_at(handle_kind_t kind, int index)
{
    int chunk = 0;
    while (index >= chunk_starts[chunk + 1])
        chunk++;
    if (!stand_in_chunks[kind][chunk])
        map_chunk(kind, chunk);
    return stand_in_chunks[kind][chunk] + (index - chunk_starts[chunk]);
}

static void fill(stand_in_t *stand_in, uint64_t word)
{
    for (int i = 0; i < WORDS; i++)
        stand_in->words[i] = word;
}

/* Whether the bindings have stored a flag since it was filled. It forgets the flag. */
static bool take_flag(stand_in_t *stand_in)
{
    if (memcmp(stand_in->words, stand_in->words + 1, sizeof stand_in->words - sizeof *stand_in->words) == 0)
        return false;
    fill(stand_in, stand_in->words[0]);
    return true;
}

static void count_peers(peers_t *peers, comm_handle_t comm)
{
    SHIM_LOCK;
    int size = core.peer_count(comm);
    peers->comm = comm;
    for (int i = 0; i < SIZES; i++)
        peers->size[i] = size;
}

void abi_open(void)
{
    count_peers(&rmasim_world_peers, SIM_COMM_WORLD);
}

uintptr_t created_handle(handle_kind_t kind, int index)
{
    if (kind == HANDLE_KEYVAL)
        return FIRST_CREATED_INTEGER + index;
    stand_in_t *stand_in = stand_in_at(kind, index);
    if (kind == HANDLE_GROUP)
        fill(stand_in, TWICE(FIRST_CREATED_INTEGER + index));
    if (kind == HANDLE_OP)
        fill(stand_in, UNTOUCHED);
    return (uintptr_t)stand_in;
}

uintptr_t created_index(handle_kind_t kind, uintptr_t handle)
{
    if (kind == HANDLE_KEYVAL)
        return handle - FIRST_CREATED_INTEGER;
    for (int chunk = 0; chunk < CHUNK_COUNT; chunk++) {
        uintptr_t start = (uintptr_t)stand_in_chunks[kind][chunk], offset = handle - start;
        if (start && offset < chunk_bytes(chunk) && offset % sizeof(stand_in_t) == 0)
            return chunk_starts[chunk] + offset / sizeof(stand_in_t);
    }
    return MAX_OBJECT_ID;
}

int own_Grequest_start(function_t *query, function_t *release, function_t *cancel, void *state, MPI_Request *request)
{
    request_handle_t handle;
    REQUIRE_POINTER(request);
    TRY(core.impl_Grequest_start(query, release, cancel, state, &handle));
    *request = request_to_abi(handle);
    fill(*request, UNTOUCHED);
    return MPI_SUCCESS;
}

/* The Fortran bindings ask for the number of an operation or a request just after they have flagged it. */
static void note_language(handle_kind_t kind, int index)
{
    if ((kind != HANDLE_OP && kind != HANDLE_REQUEST) || !take_flag(stand_in_at(kind, index)))
        return;
    handle_t handle = HANDLE(HANDLE_CREATED, kind, index);
    SHIM_LOCK;
    callback_t *operation = core.op_callback(handle);
    if (operation)
        operation->is_fortran = true;
    core.grequest_set_fortran(handle);
}

#define RETURN_NUMBER(name, symbol, fortran) \
    if (handle == (uintptr_t)MPI_##name) \
        return fortran;
#define NUMBERS_OF_KIND(KIND) \
    if (kind == HANDLE_##KIND) { \
        OPEN_MPI_##KIND##S(RETURN_NUMBER) \
    }

int handle_to_integer(handle_kind_t kind, uintptr_t handle)
{
    uintptr_t index = created_index(kind, handle);
    if (index < MAX_OBJECT_ID) {
        note_language(kind, (int)index);
        return FIRST_CREATED_INTEGER + (int)index;
    }
    OPEN_MPI_KINDS(NUMBERS_OF_KIND)
    return -1;
}

static stand_in_t *prepare_for_fortran(handle_kind_t kind, int index)
{
    stand_in_t *stand_in = stand_in_at(kind, index);
    handle_t handle = HANDLE(HANDLE_CREATED, kind, index);
    if (kind == HANDLE_COMM) {
        count_peers(&stand_in->peers, handle);
        fill(stand_in, (uintptr_t)&stand_in->peers);
    } else if (kind == HANDLE_TYPE || kind == HANDLE_WINDOW) {
        fill(stand_in, IS_HANDLE | handle);
    } else if (kind == HANDLE_REQUEST) {
        fill(stand_in, TWICE(FIRST_CREATED_INTEGER + index));
    }
    return stand_in;
}

#define CASE_NUMBER(name, symbol, fortran) \
    case fortran: \
        return (uintptr_t)MPI_##name;
#define HANDLES_OF_KIND(KIND) \
    if (kind == HANDLE_##KIND) { \
        switch (number) { \
            OPEN_MPI_##KIND##S(CASE_NUMBER) \
        } \
    }

uintptr_t handle_from_integer(handle_kind_t kind, int number)
{
    if (number >= FIRST_CREATED_INTEGER && number - FIRST_CREATED_INTEGER < MAX_OBJECT_ID)
        return (uintptr_t)prepare_for_fortran(kind, number - FIRST_CREATED_INTEGER);
    OPEN_MPI_KINDS(HANDLES_OF_KIND)
    return 0;
}

handle_t stand_in_owner(const void *attributes)
{
    if ((uintptr_t)attributes & IS_HANDLE)
        return (uintptr_t)attributes & ~IS_HANDLE;
    return attributes ? ((const peers_t *)attributes)->comm : HANDLE_NULL;
}

void stand_in_show_flags(comm_handle_t comm)
{
    enum { INTER = 0x1, CARTESIAN = 0x100, GRAPH = 0x200 };
    int is_inter = false, topology = SIM_UNDEFINED;
    if (handle_origin(comm) != HANDLE_CREATED)
        return;
    core.impl_Comm_test_inter(comm, &is_inter);
    core.impl_Topo_test(comm, &topology);
    fill(stand_in_at(HANDLE_COMM, handle_index(comm)),
         TWICE((is_inter ? INTER : 0) | (topology == SIM_CART ? CARTESIAN : 0) | (topology == SIM_GRAPH ? GRAPH : 0)));
}

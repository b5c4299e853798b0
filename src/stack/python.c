#include "stack/python.h"

#include <stdlib.h>
#include <string.h>

/* They are NULL in a process without Python. None of them needs the lock. */
#define WEAK __attribute__((weak))
WEAK const char *Py_GetVersion(void);
WEAK int Py_IsInitialized(void);
WEAK const char *PyGILState_GetThisThreadState(void);
WEAK int PyCode_Addr2Line(const void *code, int offset);
WEAK extern const char PyCode_Type[];

enum { NONE = -1 };

/* Offsets on a 64-bit processor, by `offsetof` with each version's headers. */
typedef struct {
    const char *version;
    int current_frame, in_c_frame; /* in the thread's state, and in what that may point to first */
    int outer, code, instruction;  /* in a frame */
    int index_unit;                /* the bytes of a step if `instruction` is an int; 0 if it is a pointer */
    int file, name, instructions;  /* in a code object */
    int ascii, unicode;            /* where the characters of a string begin */
} layout_t;

/* clang-format off */
static const layout_t layouts[] = {
    {"3.9.",  24, NONE, 24, 32, 104, 1, 104, 112, NONE, 48, 72},
    {"3.10.", 24, NONE, 24, 32,  96, 2, 104, 112, NONE, 48, 72},
    {"3.11.", 56,    8, 48, 32,  56, 0, 112, 120,  184, 48, 72},
    {"3.12.", 56,    0,  8,  0,  56, 0, 112, 120,  192, 40, 56},
    {"3.13.", 72, NONE,  8,  0,  56, 0, 112, 120,  200, 40, 56},
    {"3.14.", 72, NONE,  8,  0,  56, 0, 112, 120,  208, 40, 56},
};
/* clang-format on */

/* The same in all of them. */
enum { OBJECT_TYPE = 8, STRING_LENGTH = 16, STRING_STATE = 32, STRING_IS_COMPACT = 0x20, STRING_IS_ASCII = 0x40 };
enum { REFERENCE_TAGS = 3 };

static const layout_t *layout;

#define FIELD(type, object, offset) (*(type const *)((object) + (offset)))

uintptr_t python_address(void)
{
    return (uintptr_t)Py_GetVersion;
}

static void find_layout(void)
{
    const char *version = Py_GetVersion();
    for (size_t i = 0; sizeof(void *) == 8 && i < sizeof layouts / sizeof *layouts; i++)
        if (strncmp(version, layouts[i].version, strlen(layouts[i].version)) == 0 && !strstr(version, "free-threading"))
            layout = &layouts[i];
}

typedef struct {
    const char *characters;
    size_t length, width;
} string_t;

static string_t string_in(const char *code, int offset)
{
    const char *string = FIELD(const char *, code, offset);
    unsigned state = FIELD(unsigned, string, STRING_STATE);
    return (string_t){string + (state & STRING_IS_ASCII ? layout->ascii : layout->unicode),
                      state & STRING_IS_COMPACT ? FIELD(size_t, string, STRING_LENGTH) : 0, state >> 2 & 7};
}

/* The memory of a module's code is used again once it has run, so its address alone is not enough. */
static uint64_t identify(const python_frame_t *frame)
{
    string_t file = string_in(frame->code, layout->file);
    uint64_t id = callers_mix(callers_mix(0, (uintptr_t)frame->code), frame->offset), word;
    for (size_t end = file.length * file.width; end >= sizeof word; end -= sizeof word) {
        memcpy(&word, file.characters + end - sizeof word, sizeof word);
        id = callers_mix(id, word);
    }
    return id | UINT64_C(1) << 63;
}

bool python_next_frame(python_frame_t *frame)
{
    for (const char *raw; (raw = frame->outer);) {
        frame->outer = FIELD(const char *, raw, layout->outer);
        frame->code = (const char *)(FIELD(uintptr_t, raw, layout->code) & ~(uintptr_t)REFERENCE_TAGS);
        /* The interpreter marks a call from C by a frame without code. */
        if (!frame->code || FIELD(const char *, frame->code, OBJECT_TYPE) != PyCode_Type)
            continue;
        frame->offset = layout->index_unit
                            ? FIELD(int, raw, layout->instruction) * layout->index_unit
                            : (int)(FIELD(const char *, raw, layout->instruction) - frame->code) - layout->instructions;
        frame->id = identify(frame);
        return true;
    }
    return false;
}

bool python_innermost_frame(python_frame_t *frame)
{
    if (!layout)
        find_layout();
    const char *thread = layout && Py_IsInitialized() ? PyGILState_GetThisThreadState() : NULL;
    frame->outer = thread ? FIELD(const char *, thread, layout->current_frame) : NULL;
    if (frame->outer && layout->in_c_frame != NONE)
        frame->outer = FIELD(const char *, frame->outer, layout->in_c_frame);
    return python_next_frame(frame);
}

static char *append_utf8(char *end, uint32_t character)
{
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *end++ = (char)(leads[more] | character >> 6 * more);
    while (more--)
        *end++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return end;
}

static char *append_string(char *end, string_t string)
{
    for (size_t i = 0; i < string.length; i++)
        end = append_utf8(end, string.width == 1   ? FIELD(uint8_t, string.characters, i)
                               : string.width == 2 ? FIELD(uint16_t, string.characters, 2 * i)
                                                   : FIELD(uint32_t, string.characters, 4 * i));
    *end = '\0';
    return end + 1;
}

bool python_describe(const python_frame_t *frame, caller_t *caller)
{
    const size_t longest_character = 4;
    string_t file = string_in(frame->code, layout->file), name = string_in(frame->code, layout->name);
    char *texts = malloc(longest_character * (file.length + name.length) + 2);
    if (!texts)
        return false;
    char *function = append_string(texts, file);
    append_string(function, name);
    int line = PyCode_Addr2Line(frame->code, frame->offset);
    *caller = (caller_t){CALLER_IN_SCRIPT, texts, function, line > 0 ? line : 0};
    return true;
}

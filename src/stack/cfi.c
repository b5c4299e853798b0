/* The format is in section 6.4 of DWARF 5, and in the chapter on exception frames of the Linux Standard Base. A common
 * entry (CIE) has the first instructions, and a function's entry (FDE) the rest. Whatever compilers do not write for
 * ordinary functions is left to libgcc. */
#include "stack/cfi.h"

#include <stdbool.h>
#include <string.h>

enum { REGISTER_BP = 6, REGISTER_SP = 7, REGISTER_RETURN = 16 };

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_LOC1 = 0x02,
    CFA_ADVANCE_LOC2 = 0x03,
    CFA_ADVANCE_LOC4 = 0x04,
    CFA_UNDEFINED = 0x07,
    CFA_REMEMBER_STATE = 0x0a,
    CFA_RESTORE_STATE = 0x0b,
    CFA_DEF_CFA = 0x0c,
    CFA_DEF_CFA_REGISTER = 0x0d,
    CFA_DEF_CFA_OFFSET = 0x0e,
    CFA_DEF_CFA_EXPRESSION = 0x0f,
    CFA_EXPRESSION = 0x10,
    CFA_GNU_ARGS_SIZE = 0x2e,
    /* These have their first operand in the lower six bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
};
enum { OP_DEREF = 0x06, OP_BREG_BP = 0x76 };
enum { MOST_REMEMBERED = 4 };

typedef struct {
    void *text, *data, *function;
} bases_t;

/* libgcc exports it, but declares it in no header. */
const uint8_t *find_fde(void *address, bases_t *bases) __asm__("_Unwind_Find_FDE");

typedef struct {
    const uint8_t *next, *end;
    uintptr_t location, return_address;
    int64_t code_unit, data_unit;
    int pointer_bytes;
    frame_rule_t rule, remembered[MOST_REMEMBERED];
    int remembered_count;
    bool has_no_caller;
} reader_t;

static uint32_t take_fixed(reader_t *reader, size_t bytes)
{
    uint32_t value = 0;
    memcpy(&value, reader->next, bytes);
    reader->next += bytes;
    return value;
}

static int64_t take_leb128(reader_t *reader, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0, byte;
    do {
        byte = *reader->next++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        shift += 7;
    } while (byte & 0x80 && shift < 63);
    return (int64_t)(is_signed && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

static int64_t take_unsigned(reader_t *reader)
{
    return take_leb128(reader, false);
}

/* Whether the expression is rbp plus an offset, and then reads from there or not, as asked. */
static bool take_expression(reader_t *reader, bool dereferences, int64_t *offset_p)
{
    int64_t bytes = take_unsigned(reader);
    const uint8_t *end = reader->next + bytes;
    bool fits = *reader->next++ == OP_BREG_BP;
    *offset_p = take_leb128(reader, true);
    fits = fits && (!dereferences || *reader->next++ == OP_DEREF) && reader->next == end;
    reader->next = end;
    return fits;
}

static frame_end_t end_from(int64_t number)
{
    return number == REGISTER_SP ? END_FROM_SP : number == REGISTER_BP ? END_FROM_BP : END_IS_UNUSUAL;
}

/* Returns false if the return address is not in its usual place. */
static bool save_register(reader_t *reader, int64_t number, saved_bp_t how, int64_t offset)
{
    if (number == REGISTER_BP) {
        reader->rule.bp = how;
        reader->rule.bp_offset = offset;
    }
    return number != REGISTER_RETURN || (how == BP_FROM_END && offset == -(int64_t)sizeof(uintptr_t));
}

/* Returns false for an unusual instruction. */
static bool execute_one(reader_t *reader)
{
    frame_rule_t *rule = &reader->rule;
    unsigned code = *reader->next++;
    int64_t operand = code % CFA_ADVANCE_LOC, offset;
    switch (code < CFA_ADVANCE_LOC ? code : code - operand) {
    case CFA_NOP:
        return true;
    case CFA_ADVANCE_LOC1:
    case CFA_ADVANCE_LOC2:
    case CFA_ADVANCE_LOC4:
        reader->location += take_fixed(reader, 1U << (code - CFA_ADVANCE_LOC1)) * reader->code_unit;
        return true;
    case CFA_ADVANCE_LOC:
        reader->location += operand * reader->code_unit;
        return true;
    case CFA_OFFSET:
        return save_register(reader, operand, BP_FROM_END, take_unsigned(reader) * reader->data_unit);
    case CFA_RESTORE:
        return save_register(reader, operand, BP_UNCHANGED, 0);
    case CFA_UNDEFINED:
        return reader->has_no_caller = take_unsigned(reader) == REGISTER_RETURN;
    case CFA_EXPRESSION: {
        operand = take_unsigned(reader);
        bool fits = take_expression(reader, false, &offset);
        return save_register(reader, operand, fits ? BP_FROM_BP : BP_IS_UNUSUAL, offset);
    }
    case CFA_REMEMBER_STATE:
        if (reader->remembered_count == MOST_REMEMBERED)
            return false;
        reader->remembered[reader->remembered_count++] = *rule;
        return true;
    case CFA_RESTORE_STATE:
        if (reader->remembered_count == 0)
            return false;
        *rule = reader->remembered[--reader->remembered_count];
        return true;
    case CFA_DEF_CFA:
        rule->end = end_from(take_unsigned(reader));
        rule->end_offset = take_unsigned(reader);
        return true;
    case CFA_DEF_CFA_REGISTER:
        rule->end = end_from(take_unsigned(reader));
        return true;
    case CFA_DEF_CFA_OFFSET:
        rule->end_offset = take_unsigned(reader);
        return true;
    case CFA_DEF_CFA_EXPRESSION:
        rule->end = take_expression(reader, true, &rule->end_offset) ? END_STORED : END_IS_UNUSUAL;
        return true;
    case CFA_GNU_ARGS_SIZE:
        take_unsigned(reader);
        return true;
    default:
        return false;
    }
}

static bool execute(reader_t *reader)
{
    while (reader->next < reader->end && reader->location < reader->return_address)
        if (!execute_one(reader))
            return false;
    return true;
}

/* Returns the entry's second word, which in an FDE is the distance back to its CIE. It is 0 for a 64-bit length. */
static uint32_t begin_entry(reader_t *reader, const uint8_t *entry)
{
    reader->next = entry;
    uint32_t bytes = take_fixed(reader, sizeof bytes);
    reader->end = reader->next + bytes;
    return bytes == UINT32_MAX ? 0 : take_fixed(reader, sizeof(uint32_t));
}

/* Of a pointer whose encoding comes next, or 0 if that varies. */
static int take_pointer_bytes(reader_t *reader)
{
    static const int bytes[8] = {8, 0, 2, 4, 8};
    return bytes[*reader->next++ % 8];
}

static bool read_common_entry(reader_t *reader, const uint8_t *entry)
{
    begin_entry(reader, entry);
    unsigned version = *reader->next++;
    const char *letter = (const char *)reader->next;
    reader->next += strlen(letter) + 1;
    reader->code_unit = take_unsigned(reader);
    reader->data_unit = take_leb128(reader, true);
    if ((version != 1 && version != 3) || *letter++ != 'z' || take_unsigned(reader) != REGISTER_RETURN)
        return false;
    take_unsigned(reader);
    for (; *letter; letter++) {
        int bytes = strchr("LPR", *letter) ? take_pointer_bytes(reader) : 0;
        if (!bytes)
            return false;
        reader->next += *letter == 'P' ? bytes : 0;
        reader->pointer_bytes = *letter == 'R' ? bytes : reader->pointer_bytes;
    }
    return execute(reader);
}

static bool read_function_entry(reader_t *reader, const uint8_t *entry)
{
    uint32_t distance = begin_entry(reader, entry);
    if (!distance || !read_common_entry(reader, entry + sizeof distance - distance))
        return false;
    begin_entry(reader, entry);
    reader->next += 2 * reader->pointer_bytes;
    int64_t augmentation_bytes = take_unsigned(reader);
    reader->next += augmentation_bytes;
    return execute(reader);
}

frame_rule_t cfi_read_rule(uintptr_t return_address)
{
    bases_t bases;
    const uint8_t *entry = find_fde((void *)(return_address - 1), &bases);
    if (!entry)
        return (frame_rule_t){.end = END_OF_STACK};
    reader_t reader = {.location = (uintptr_t)bases.function,
                       .return_address = return_address,
                       .pointer_bytes = sizeof(uintptr_t),
                       .rule.end = END_IS_UNUSUAL};
    if (!read_function_entry(&reader, entry) || reader.rule.bp == BP_IS_UNUSUAL)
        return (frame_rule_t){.end = END_IS_UNUSUAL};
    return reader.has_no_caller ? (frame_rule_t){.end = END_OF_STACK} : reader.rule;
}

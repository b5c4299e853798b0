#include "carrier/operand.h"

#include <stdbool.h>
#include <string.h>

enum { MAX_PREFIXES = 4, REX_B = 1, REX_X = 2, NO_INDEX = 4, HAS_SIB = 4, NO_BASE = 5 };

static bool is_among(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* Moves past the opcode. OPERAND_MEMORY means that a ModRM byte follows, which may name memory. */
static operand_t read_opcode(const uint8_t **code)
{
    uint8_t first = *(*code)++;
    if (is_among(first, "\xc4\xc5\x62\xa4\xa5\xa6\xa7\xaa\xab\xac\xad\xae\xaf"))
        return OPERAND_UNKNOWN;
    if (first != 0x0f) {
        const uint8_t lea = 0x8d;
        bool has_modrm = (first < 0x40 && (first & 7) < 4) || (first >> 4 == 8 && first != lea) ||
                         first >> 3 == 0xd8 >> 3 ||
                         is_among(first, "\x63\x69\x6b\xc0\xc1\xc6\xc7\xd0\xd1\xd2\xd3\xf6\xf7\xfe\xff");
        return has_modrm ? OPERAND_MEMORY : OPERAND_NONE;
    }
    uint8_t second = *(*code)++;
    *code += second == 0x38 || second == 0x3a;
    bool is_jump = second >> 4 == 8, is_nop = second >> 3 == 0x18 >> 3, is_swap = second >> 3 == 0xc8 >> 3;
    return is_jump || is_nop || is_swap || is_among(second, "\x05\x31\x77\xa2") ? OPERAND_NONE : OPERAND_MEMORY;
}

operand_t operand_address(const uint8_t code[INSTRUCTION_BYTES], const uint64_t registers[REGISTER_COUNT],
                          uint64_t next, uint64_t *address_p)
{
    for (int i = 0; i < MAX_PREFIXES && is_among(*code, "\x26\x2e\x36\x3e\x64\x65\x66\x67\xf0\xf2\xf3"); i++)
        code++;
    uint8_t rex = *code >> 4 == 4 ? *code++ : 0;
    operand_t operand = read_opcode(&code);
    int mode = *code >> 6, base = *code & 7;
    code++;
    if (operand != OPERAND_MEMORY || mode == 3)
        return operand == OPERAND_UNKNOWN ? operand : OPERAND_NONE;

    uint64_t address = mode == 0 && base == NO_BASE ? next : 0;
    if (base == HAS_SIB) {
        int index = (*code >> 3 & 7) | (rex & REX_X ? 8 : 0);
        address = index == NO_INDEX ? 0 : registers[index] << (*code >> 6);
        base = *code++ & 7;
    }
    bool has_base = mode != 0 || base != NO_BASE;
    int32_t displacement = mode == 1 ? (int32_t)(*code ^ 0x80) - 0x80 : 0;
    if (mode == 2 || !has_base)
        memcpy(&displacement, code, sizeof displacement);
    *address_p = address + (has_base ? registers[base | (rex & REX_B ? 8 : 0)] : 0) + displacement;
    return OPERAND_MEMORY;
}

#include "rank/sanitizer/x86.h"

#include <string.h>

/* What follows each opcode of one byte:
 *
 *   .  nothing               m  a ModRM byte and its address     b  1 byte     z  2 or 4     v  2, 4 or 8     o  8
 *   B  m and b               Z  m and z                          g  m, and b or z for a test
 *   p  it is a prefix        x  it is not known here */
static const char forms[] = "mmmmbzxxmmmmbzxx"
                            "mmmmbzxxmmmmbzxx"
                            "mmmmbzpxmmmmbzpx"
                            "mmmmbzpxmmmmbzpx"
                            "pppppppppppppppp"
                            "................"
                            "xxxmppppzZbB...."
                            "bbbbbbbbbbbbbbbb"
                            "BZxBmmmmmmmmmmmm"
                            "..........x....."
                            "oooo....bz......"
                            "bbbbbbbbvvvvvvvv"
                            "BBx.xxBZx.xxxxxx"
                            "mmmmxxx.mmmmmmmm"
                            "xxxxxxxxzzxbxxxx"
                            "pxppx.gg......mm";

enum { MOST_PREFIXES = 14, ESCAPE = 0x0f, VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };

/* After 0x0f in map 1, 0x0f 0x38 in map 2, and 0x0f 0x3a in map 3. */
static char form_in_map(int map, uint8_t opcode)
{
    if (map != 1)
        return map == 2 ? 'm' : map == 3 ? 'B' : 'x';
    if (opcode == 0x05 || opcode == 0x0b)
        return 'x';
    if (opcode == 0x31 || opcode == 0x77 || opcode == 0xa2 || (opcode & 0xf8) == 0xc8)
        return '.';
    if ((opcode & 0xf0) == 0x80)
        return 'z';
    bool has_byte = (opcode & 0xfc) == 0x70 || opcode == 0xa4 || opcode == 0xac || opcode == 0xba || opcode == 0xc2 ||
                    (opcode >= 0xc4 && opcode <= 0xc6);
    return has_byte ? 'B' : 'm';
}

static int modrm_bytes(const uint8_t *code)
{
    int mode = code[0] >> 6, base = code[0] & 7;
    bool has_index = mode != 3 && base == 4, has_no_base = mode == 0 && (has_index ? code[1] & 7 : base) == 5;
    return 1 + has_index + (mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
}

/* Moves past the bytes that name the opcode's map. */
static int take_map(const uint8_t **code_p)
{
    const uint8_t *code = *code_p;
    if (code[0] == ESCAPE) {
        int map = code[1] == 0x38 ? 2 : code[1] == 0x3a ? 3 : 1;
        *code_p += map == 1 ? 1 : 2;
        return map;
    }
    *code_p += code[0] == VEX2 ? 2 : code[0] == VEX3 ? 3 : code[0] == EVEX ? 4 : 0;
    return code[0] == VEX2 ? 1 : code[0] == VEX3 ? code[1] & 0x1f : code[0] == EVEX ? code[1] & 7 : 0;
}

static int immediate_bytes(char form, uint8_t opcode, int operation, bool is_short, bool is_wide)
{
    if (form == 'g')
        form = operation > 1 ? '.' : opcode & 1 ? 'z' : 'b';
    if (form == 'o' || (form == 'v' && is_wide))
        return 8;
    if (form == 'z' || form == 'Z' || form == 'v')
        return is_short && !is_wide ? 2 : 4;
    return form == 'b' || form == 'B';
}

static flow_t flow_of(int map, uint8_t opcode, uint8_t modrm)
{
    const uint8_t call_by_slot = 0x15, jump_by_slot = 0x25;
    int operation = modrm >> 3 & 7;
    if (map != 0)
        return map == 1 && (opcode & 0xf0) == 0x80 ? FLOW_BRANCH : FLOW_ON;
    if (opcode == 0xff && operation >= 2 && operation <= 5)
        return modrm == call_by_slot ? FLOW_CALL : modrm == jump_by_slot ? FLOW_JUMP : FLOW_UNKNOWN;
    if (opcode == 0xe9 || opcode == 0xeb)
        return FLOW_JUMP;
    return (opcode & 0xf0) == 0x70 ? FLOW_BRANCH : opcode == 0xe8 ? FLOW_CALL : opcode == 0xc3 ? FLOW_RETURN : FLOW_ON;
}

instruction_t x86_decode(uintptr_t address)
{
    const uint8_t *code = (const uint8_t *)address;
    bool is_short = false, is_wide = false;
    for (; forms[*code] == 'p' && (uintptr_t)code - address < MOST_PREFIXES; code++) {
        is_short |= *code == 0x66;
        is_wide = (*code & 0xf8) == 0x48;
    }
    int map = take_map(&code);
    uint8_t opcode = *code++, modrm = *code;
    char form = (char)(map ? form_in_map(map, opcode) : forms[opcode]);
    if (form == 'x' || form == 'p')
        return (instruction_t){.flow = FLOW_UNKNOWN};
    code += form == 'm' || form == 'B' || form == 'Z' || form == 'g' ? modrm_bytes(code) : 0;
    code += immediate_bytes(form, opcode, modrm >> 3 & 7, is_short, is_wide);

    instruction_t instruction = {flow_of(map, opcode, modrm), (uintptr_t)code, .is_indirect = !map && opcode == 0xff};
    if (instruction.flow != FLOW_BRANCH && instruction.flow != FLOW_JUMP && instruction.flow != FLOW_CALL)
        return instruction;
    int32_t distance = code[-1] - (code[-1] & 0x80 ? 0x100 : 0);
    if (form != 'b')
        memcpy(&distance, code - sizeof distance, sizeof distance);
    instruction.target = instruction.next + distance;
    return instruction;
}

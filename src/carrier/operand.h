/* Which memory an x86-64 instruction names, as far as a waiting loop's instructions go. */
#ifndef RMASIM_CARRIER_OPERAND_H
#define RMASIM_CARRIER_OPERAND_H

#include <stdint.h>

enum { INSTRUCTION_BYTES = 24, REGISTER_COUNT = 16 };

typedef enum { OPERAND_NONE, OPERAND_MEMORY, OPERAND_UNKNOWN /* a vector or string instruction */ } operand_t;

/* `registers` are those before the instruction, in the order of their encoding. `next` is the address after it. */
operand_t operand_address(const uint8_t code[INSTRUCTION_BYTES], const uint64_t registers[REGISTER_COUNT],
                          uint64_t next, uint64_t *address_p);

#endif

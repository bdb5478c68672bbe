/* SPDX-License-Identifier: MIT */
/*
 * Call frame information: DWARF's section "Call Frame Information",
 * in the .eh_frame form of the Linux Standard Base. None of it is trusted.
 *
 *   fde.c    finds the description of a function
 *   cfi.c    runs it up to one address, giving a rule
 *   rule.c   applies a rule to registers, giving the caller's
 */
#ifndef HTALLY_LIB_UNWIND_CFI_H
#define HTALLY_LIB_UNWIND_CFI_H

#include "lib/unwind/bytes.h"
#include "lib/unwind/stack.h"

/* A rule's column for the CFA. */
#define HTALLY_CFA HTALLY_REGISTERS
#define HTALLY_KNOWN(reg) (UINT64_C(1) << (reg))

struct htally_registers {
	uint64_t values[HTALLY_REGISTERS];
	uint64_t known; /* a bit for each */
};

/* A function's description, with what it inherits from its CIE. */
struct htally_fde {
	uint64_t start;
	uint64_t size;
	uint64_t code_factor;
	uint64_t data_factor;
	struct htally_bytes common; /* instructions */
	struct htally_bytes own;
	uint8_t encoding; /* of addresses */
	uint8_t link;	  /* the column of the return address */
	bool has_data;
	bool signal;
};

/* How to get a register's value in the caller, given an operand n. */
enum htally_how {
	HTALLY_HOW_SAME,
	HTALLY_HOW_UNDEFINED,
	HTALLY_HOW_AT_OFFSET,	  /* *(CFA + n) */
	HTALLY_HOW_OFFSET,	  /* CFA + n; for the CFA, its register + n */
	HTALLY_HOW_REGISTER,	  /* register n */
	HTALLY_HOW_AT_EXPRESSION, /* *(the expression at n) */
	HTALLY_HOW_EXPRESSION,
};

struct htally_cfi_row {
	int32_t operands[HTALLY_REGISTERS + 1];
	int32_t cfa_expression;
	uint8_t hows[HTALLY_REGISTERS + 1];
	uint8_t cfa_register;
};

struct htally_rule {
	struct htally_cfi_row row;
	struct htally_span frames; /* expressions are at offsets into this */
	uint8_t link;		   /* as the description's */
	bool signal; /* the caller was interrupted, rather than calling */
};

/* An address in one of the DW_EH_PE encodings, but for the indirect ones. */
uint64_t htally_cfi_pointer(struct htally_bytes *in, uint8_t encoding);

/* Where the index says that .eh_frame starts, or 0. */
uintptr_t htally_cfi_frames(struct htally_span index);

bool htally_cfi_find(const struct htally_tables *tables, uintptr_t address,
		     struct htally_fde *fde);

/* The rule in force at the instruction at @address. */
bool htally_cfi_rule(const struct htally_tables *tables, uintptr_t address,
		     struct htally_rule *rule);

/* Sets those of the caller's registers that it can. False without sp and pc. */
bool htally_rule_apply(const struct htally_rule *rule,
		       struct htally_stack *stack,
		       const struct htally_registers *callee,
		       struct htally_registers *caller);

#endif

// SPDX-License-Identifier: MIT
/* The instructions of a CIE and an FDE, run up to one address. */
#include "lib/unwind/cfi.h"

/* Compilers nest DW_CFA_remember_state one deep. */
#define REMEMBERED_MAX 4

enum {
	CFA_NOP = 0x00,
	CFA_SET_LOC = 0x01,
	CFA_ADVANCE_LOC1 = 0x02,
	CFA_ADVANCE_LOC2 = 0x03,
	CFA_ADVANCE_LOC4 = 0x04,
	CFA_OFFSET_EXTENDED = 0x05,
	CFA_RESTORE_EXTENDED = 0x06,
	CFA_UNDEFINED = 0x07,
	CFA_SAME_VALUE = 0x08,
	CFA_REGISTER = 0x09,
	CFA_REMEMBER_STATE = 0x0a,
	CFA_RESTORE_STATE = 0x0b,
	CFA_DEF_CFA = 0x0c,
	CFA_DEF_CFA_REGISTER = 0x0d,
	CFA_DEF_CFA_OFFSET = 0x0e,
	CFA_DEF_CFA_EXPRESSION = 0x0f,
	CFA_EXPRESSION = 0x10,
	CFA_OFFSET_EXTENDED_SF = 0x11,
	CFA_DEF_CFA_SF = 0x12,
	CFA_DEF_CFA_OFFSET_SF = 0x13,
	CFA_VAL_OFFSET = 0x14,
	CFA_VAL_OFFSET_SF = 0x15,
	CFA_VAL_EXPRESSION = 0x16,
	CFA_AARCH64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_AARCH64_NEGATE_RA_STATE = 0x2d,
	CFA_GNU_ARGS_SIZE = 0x2e,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
	/* These three hold an operand in their low bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

struct machine {
	struct htally_bytes in;
	const struct htally_fde *fde;
	uintptr_t base; /* of expressions' offsets */
	uint64_t location;
	struct htally_cfi_row *row;
	struct htally_cfi_row initial;
	struct htally_cfi_row remembered[REMEMBERED_MAX];
	uint32_t depth;
};

static int32_t narrow(struct machine *m, uint64_t operand)
{
	if (operand != (uint64_t)(int32_t)operand)
		htally_bytes_fail(&m->in);
	return (int32_t)operand;
}

/* Vector registers have rules too, which no walk needs. */
static void set(struct machine *m, uint64_t reg, enum htally_how how,
		uint64_t operand)
{
	if (reg >= HTALLY_REGISTERS)
		return;
	m->row->hows[reg] = how;
	m->row->operands[reg] = narrow(m, operand);
}

static void restore(struct machine *m, uint64_t reg)
{
	if (reg < HTALLY_REGISTERS)
		set(m, reg, m->initial.hows[reg], m->initial.operands[reg]);
}

static uint64_t factored(struct machine *m, bool is_signed)
{
	return htally_bytes_leb(&m->in, is_signed) * m->fde->data_factor;
}

static uint64_t expression(struct machine *m)
{
	const uint64_t offset = m->in.at - m->base;

	htally_bytes_block(&m->in);
	return offset;
}

/* Instructions whose first operand is the register that they describe. */
static void run_register(struct machine *m, uint8_t op)
{
	const uint64_t reg = htally_bytes_uleb(&m->in);

	switch (op) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		set(m, reg, HTALLY_HOW_AT_OFFSET,
		    factored(m, op == CFA_OFFSET_EXTENDED_SF));
		break;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		set(m, reg, HTALLY_HOW_AT_OFFSET, -factored(m, false));
		break;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		set(m, reg, HTALLY_HOW_OFFSET,
		    factored(m, op == CFA_VAL_OFFSET_SF));
		break;
	case CFA_RESTORE_EXTENDED:
		restore(m, reg);
		break;
	case CFA_UNDEFINED:
		set(m, reg, HTALLY_HOW_UNDEFINED, 0);
		break;
	case CFA_SAME_VALUE:
		set(m, reg, HTALLY_HOW_SAME, 0);
		break;
	case CFA_REGISTER:
		set(m, reg, HTALLY_HOW_REGISTER, htally_bytes_uleb(&m->in));
		break;
	case CFA_EXPRESSION:
		set(m, reg, HTALLY_HOW_AT_EXPRESSION, expression(m));
		break;
	case CFA_VAL_EXPRESSION:
		set(m, reg, HTALLY_HOW_EXPRESSION, expression(m));
		break;
	default:
		htally_bytes_fail(&m->in);
	}
}

/*
 * DWARF forbids changing half of a CFA that is an expression, but assembly
 * does it, and counts on the older register and offset having been kept.
 */
static void run_cfa(struct machine *m, uint8_t op)
{
	struct htally_cfi_row *row = m->row;

	if (op == CFA_DEF_CFA_EXPRESSION) {
		row->hows[HTALLY_CFA] = HTALLY_HOW_EXPRESSION;
		row->cfa_expression = narrow(m, expression(m));
		return;
	}
	if (op != CFA_DEF_CFA_OFFSET && op != CFA_DEF_CFA_OFFSET_SF) {
		const uint64_t reg = htally_bytes_uleb(&m->in);

		row->hows[HTALLY_CFA] = HTALLY_HOW_OFFSET;
		row->cfa_register = MIN_OF(reg, HTALLY_REGISTERS);
	}
	if (op == CFA_DEF_CFA || op == CFA_DEF_CFA_OFFSET)
		row->operands[HTALLY_CFA] =
			narrow(m, htally_bytes_uleb(&m->in));
	else if (op != CFA_DEF_CFA_REGISTER)
		row->operands[HTALLY_CFA] = narrow(m, factored(m, true));
}

static void run_extended(struct machine *m, uint8_t op)
{
	switch (op) {
	case CFA_NOP:
	/* See htally_bare_address(). */
	case CFA_AARCH64_NEGATE_RA_STATE_WITH_PC:
	case CFA_AARCH64_NEGATE_RA_STATE:
		break;
	case CFA_SET_LOC:
		m->location = htally_cfi_pointer(&m->in, m->fde->encoding);
		break;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		m->location += m->fde->code_factor *
			       htally_bytes_unsigned(
				       &m->in, 1u << (op - CFA_ADVANCE_LOC1));
		break;
	case CFA_REMEMBER_STATE:
		/* The CFA's rule too, as compilers expect. */
		if (m->depth < REMEMBERED_MAX)
			m->remembered[m->depth++] = *m->row;
		else
			htally_bytes_fail(&m->in);
		break;
	case CFA_RESTORE_STATE:
		if (m->depth)
			*m->row = m->remembered[--m->depth];
		else
			htally_bytes_fail(&m->in);
		break;
	case CFA_DEF_CFA:
	case CFA_DEF_CFA_SF:
	case CFA_DEF_CFA_REGISTER:
	case CFA_DEF_CFA_OFFSET:
	case CFA_DEF_CFA_OFFSET_SF:
	case CFA_DEF_CFA_EXPRESSION:
		run_cfa(m, op);
		break;
	case CFA_GNU_ARGS_SIZE:
		htally_bytes_uleb(&m->in);
		break;
	default:
		run_register(m, op);
	}
}

static bool run(struct machine *m, struct htally_bytes code, uintptr_t address)
{
	m->in = code;
	while (htally_bytes_left(&m->in) && m->location <= address) {
		const uint8_t op = htally_bytes_u8(&m->in);

		switch (op & ~CFA_OPERAND) {
		case CFA_ADVANCE_LOC:
			m->location += (op & CFA_OPERAND) * m->fde->code_factor;
			break;
		case CFA_OFFSET:
			set(m, op & CFA_OPERAND, HTALLY_HOW_AT_OFFSET,
			    factored(m, false));
			break;
		case CFA_RESTORE:
			restore(m, op & CFA_OPERAND);
			break;
		default:
			run_extended(m, op);
		}
	}
	return !m->in.bad;
}

bool htally_cfi_rule(const struct htally_tables *tables, uintptr_t address,
		     struct htally_rule *rule)
{
	struct htally_fde fde;
	struct machine m;

	if (!htally_cfi_find(tables, address, &fde))
		return false;
	*rule = (struct htally_rule){
		.frames = tables->frames,
		.link = fde.link,
		.signal = fde.signal,
	};
	m.fde = &fde;
	m.base = tables->frames.low;
	m.location = fde.start;
	m.row = &rule->row;
	m.initial = rule->row;
	m.depth = 0;
	if (!run(&m, fde.common, address))
		return false;
	m.initial = rule->row;
	return run(&m, fde.own, address);
}

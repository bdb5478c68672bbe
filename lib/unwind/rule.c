// SPDX-License-Identifier: MIT
/* Applying a rule, and the DWARF expressions in it. */
#include "lib/unwind/cfi.h"

#define VALUES_MAX 16
/* Expressions can branch backwards. */
#define STEPS_MAX 256

enum {
	OP_ADDR = 0x03,
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08, /* then 1s, 2u, 2s, 4u, 4s and 8u */
	OP_CONST8S = 0x0f,
	OP_CONSTU = 0x10,
	OP_CONSTS = 0x11,
	OP_DUP = 0x12,
	OP_DROP = 0x13,
	OP_OVER = 0x14,
	OP_PICK = 0x15,
	OP_SWAP = 0x16,
	OP_ROT = 0x17,
	OP_ABS = 0x19,
	OP_AND = 0x1a,
	OP_DIV = 0x1b,
	OP_MINUS = 0x1c,
	OP_MOD = 0x1d,
	OP_MUL = 0x1e,
	OP_NEG = 0x1f,
	OP_NOT = 0x20,
	OP_OR = 0x21,
	OP_PLUS = 0x22,
	OP_PLUS_UCONST = 0x23,
	OP_SHL = 0x24,
	OP_SHR = 0x25,
	OP_SHRA = 0x26,
	OP_XOR = 0x27,
	OP_BRA = 0x28,
	OP_EQ = 0x29,
	OP_GE = 0x2a,
	OP_GT = 0x2b,
	OP_LE = 0x2c,
	OP_LT = 0x2d,
	OP_NE = 0x2e,
	OP_SKIP = 0x2f,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

/* Any failure marks the reader bad, which ends the run. */
struct machine {
	struct htally_bytes in;
	uintptr_t start;
	struct htally_stack *stack;
	const struct htally_registers *registers;
	uint64_t values[VALUES_MAX];
	uint32_t depth;
};

static bool get(const struct htally_registers *registers, uint64_t reg,
		uint64_t *value)
{
	if (reg >= HTALLY_REGISTERS || !(registers->known >> reg & 1))
		return false;
	*value = registers->values[reg];
	return true;
}

static void push(struct machine *m, uint64_t value)
{
	if (m->depth < VALUES_MAX)
		m->values[m->depth++] = value;
	else
		htally_bytes_fail(&m->in);
}

static uint64_t pop(struct machine *m)
{
	return m->depth ? m->values[--m->depth] : htally_bytes_fail(&m->in);
}

static uint64_t peek(struct machine *m, uint32_t below)
{
	return below < m->depth ? m->values[m->depth - 1 - below] :
				  htally_bytes_fail(&m->in);
}

/* Moves the top value down under the @count - 1 below it. */
static void sink(struct machine *m, uint32_t count)
{
	const uint64_t top = peek(m, 0);

	if (count > m->depth) {
		htally_bytes_fail(&m->in);
		return;
	}
	for (uint32_t i = 1; i < count; i++)
		m->values[m->depth - i] = m->values[m->depth - i - 1];
	m->values[m->depth - count] = top;
}

static uint64_t based(struct machine *m, uint64_t reg)
{
	uint64_t value;

	if (!get(m->registers, reg, &value) &&
	    !htally_fixed_register(reg, &value))
		return htally_bytes_fail(&m->in);
	return value + htally_bytes_sleb(&m->in);
}

/* @size bytes that lie within one word of the stack. */
static uint64_t load(struct machine *m, uint32_t size)
{
	const uint64_t address = pop(m);
	const uint32_t skip = address % 8;
	uint64_t word;

	if (!size || skip + size > 8 ||
	    !htally_stack_read(m->stack, address - skip, &word))
		return htally_bytes_fail(&m->in);
	return word >> 8 * skip & UINT64_MAX >> (64 - 8 * size);
}

static void jump(struct machine *m, bool taken)
{
	const uint64_t distance = htally_bytes_signed(&m->in, 2);
	const struct htally_span all = { m->start, m->in.end };

	if (taken && !m->in.bad)
		m->in = htally_bytes_in(all, m->in.at + distance);
}

static uint64_t compare(struct machine *m, uint8_t op, int64_t a, int64_t b)
{
	switch (op) {
	case OP_EQ:
		return a == b;
	case OP_GE:
		return a >= b;
	case OP_GT:
		return a > b;
	case OP_LE:
		return a <= b;
	case OP_LT:
		return a < b;
	case OP_NE:
		return a != b;
	default:
		return htally_bytes_fail(&m->in);
	}
}

static uint64_t combine(struct machine *m, uint8_t op)
{
	const uint64_t b = pop(m);
	const uint64_t a = pop(m);

	switch (op) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (!b)
			return htally_bytes_fail(&m->in);
		/* The least value over -1 would trap. */
		return b == UINT64_MAX ? -a :
					 (uint64_t)((int64_t)a / (int64_t)b);
	case OP_MOD:
		return b ? a % b : htally_bytes_fail(&m->in);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (int64_t)a >> MIN_OF(b, 63);
	default:
		return compare(m, op, (int64_t)a, (int64_t)b);
	}
}

/* Runs an operation that ends by pushing a value, and returns that. */
static uint64_t compute(struct machine *m, uint8_t op)
{
	const uint32_t size = 1u << (op >> 1 & 3);
	uint64_t value;

	switch (op) {
	case OP_LIT0 ... OP_LIT31:
		return op - OP_LIT0;
	case OP_ADDR:
		return htally_bytes_unsigned(&m->in, 8);
	case OP_CONST1U ... OP_CONST8S:
		return op & 1 ? htally_bytes_signed(&m->in, size) :
				htally_bytes_unsigned(&m->in, size);
	case OP_CONSTU:
	case OP_CONSTS:
		return htally_bytes_leb(&m->in, op == OP_CONSTS);
	case OP_BREG0 ... OP_BREG31:
		return based(m, op - OP_BREG0);
	case OP_BREGX:
		return based(m, htally_bytes_uleb(&m->in));
	case OP_DEREF:
		return load(m, 8);
	case OP_DEREF_SIZE:
		return load(m, htally_bytes_u8(&m->in));
	case OP_DUP:
		return peek(m, 0);
	case OP_OVER:
		return peek(m, 1);
	case OP_PICK:
		return peek(m, htally_bytes_u8(&m->in));
	case OP_ABS:
		value = pop(m);
		return (int64_t)value < 0 ? -value : value;
	case OP_NEG:
		return -pop(m);
	case OP_NOT:
		return ~pop(m);
	case OP_PLUS_UCONST:
		value = pop(m);
		return value + htally_bytes_uleb(&m->in);
	default:
		return combine(m, op);
	}
}

static void run(struct machine *m, uint8_t op)
{
	switch (op) {
	case OP_NOP:
		break;
	case OP_DROP:
		pop(m);
		break;
	case OP_SWAP:
		sink(m, 2);
		break;
	case OP_ROT:
		sink(m, 3);
		break;
	case OP_SKIP:
		jump(m, true);
		break;
	case OP_BRA:
		jump(m, pop(m));
		break;
	default:
		push(m, compute(m, op));
	}
}

/* Starts from what @m has on its stack. */
static bool evaluate(struct machine *m, const struct htally_rule *rule,
		     int32_t offset, uint64_t *value)
{
	struct htally_bytes rest =
		htally_bytes_in(rule->frames, rule->frames.low + offset);

	m->in = htally_bytes_block(&rest);
	m->start = m->in.at;
	for (uint32_t steps = 0; htally_bytes_left(&m->in); steps++) {
		if (steps == STEPS_MAX)
			return false;
		run(m, htally_bytes_u8(&m->in));
	}
	*value = pop(m);
	return !m->in.bad;
}

static bool find_cfa(struct machine *m, const struct htally_rule *rule,
		     uint64_t *cfa)
{
	const struct htally_cfi_row *row = &rule->row;

	m->depth = 0;
	if (row->hows[HTALLY_CFA] == HTALLY_HOW_EXPRESSION)
		return evaluate(m, rule, row->cfa_expression, cfa);
	if (row->hows[HTALLY_CFA] != HTALLY_HOW_OFFSET ||
	    !get(m->registers, row->cfa_register, cfa))
		return false;
	*cfa += row->operands[HTALLY_CFA];
	return true;
}

static bool recover(struct machine *m, const struct htally_rule *rule,
		    uint32_t reg, uint64_t cfa, uint64_t *value)
{
	const int32_t operand = rule->row.operands[reg];

	m->values[0] = cfa;
	m->depth = 1;
	switch (rule->row.hows[reg]) {
	case HTALLY_HOW_SAME:
		*value = cfa;
		return reg == HTALLY_SP ||
		       (reg != HTALLY_PC && get(m->registers, reg, value));
	case HTALLY_HOW_AT_OFFSET:
		return htally_stack_read(m->stack, cfa + operand, value);
	case HTALLY_HOW_OFFSET:
		*value = cfa + operand;
		return true;
	case HTALLY_HOW_REGISTER:
		return get(m->registers, operand, value);
	case HTALLY_HOW_AT_EXPRESSION:
		return evaluate(m, rule, operand, value) &&
		       htally_stack_read(m->stack, *value, value);
	case HTALLY_HOW_EXPRESSION:
		return evaluate(m, rule, operand, value);
	default:
		return false;
	}
}

bool htally_rule_apply(const struct htally_rule *rule,
		       struct htally_stack *stack,
		       const struct htally_registers *callee,
		       struct htally_registers *caller)
{
	const uint64_t needed =
		HTALLY_KNOWN(HTALLY_SP) | HTALLY_KNOWN(rule->link);
	struct machine m;
	uint64_t cfa;

	m.stack = stack;
	m.registers = callee;
	caller->known = 0;
	if (!find_cfa(&m, rule, &cfa))
		return false;
	for (uint32_t reg = 0; reg < HTALLY_REGISTERS; reg++) {
		if (recover(&m, rule, reg, cfa, &caller->values[reg]))
			caller->known |= HTALLY_KNOWN(reg);
		else
			caller->values[reg] = 0;
	}
	if ((caller->known & needed) != needed)
		return false;
	/* The call overwrote what the caller had in a link register. */
	caller->values[HTALLY_PC] =
		htally_bare_address(caller->values[rule->link]);
	caller->known &= ~HTALLY_KNOWN(rule->link);
	caller->known |= HTALLY_KNOWN(HTALLY_PC);
	return true;
}

// SPDX-License-Identifier: MIT
/*
 * Running a classic BPF program on a system call whose arguments are unknown.
 * Where it tests an unknown value, both ways are taken. Whatever we can't
 * follow counts as harm.
 */
#include "hosts/preload/filter.h"

#include <stdbool.h>

#define STEPS_MAX 50000
#define FORKS_MAX 64
#define UNKNOWN (-1)

/* An instruction's code: its class, an operation, and where the operand is. */
#define CLASS(code) ((code)&0x07)
#define OPERATION(code) ((code)&0xf0)
#define FROM_INDEX 0x08
enum {
	LOAD,
	LOAD_INDEX,
	STORE,
	STORE_INDEX,
	COMPUTE,
	JUMP,
	RETURN,
	MOVE
};
enum {
	ALWAYS = 0,
	EQUAL = 0x10,
	ABOVE = 0x20,
	NOT_BELOW = 0x30,
	BITS = 0x40
};
enum {
	LOAD_CONSTANT = 0,
	LOAD_DATA = 0x20,
	AND = 0x54,
	TO_INDEX = MOVE
};

/* In struct seccomp_data, on a little-endian machine. */
enum {
	NUMBER_AT = 0,
	ARCH_AT = 4,
	THIRD_AT = 32,
	THIRD_HIGH_AT = 36
};

#define ACTION(result) ((result) >> 16)
enum {
	ACTION_ERRNO = 0x0005,
	ACTION_LOG = 0x7ffc,
	ACTION_ALLOW = 0x7fff
};

#if defined(__x86_64__)
#define ARCH INT64_C(0xc000003e)
#elif defined(__aarch64__) && defined(__AARCH64EL__)
#define ARCH INT64_C(0xc00000b7)
#else
#define ARCH UNKNOWN
#endif

struct call {
	long number, third;
};

/* One way through the program. A value is 32 bits, or UNKNOWN. */
struct path {
	uint64_t at;
	int64_t value;
};

static int64_t data_at(const struct call *call, uint32_t offset)
{
	if (offset == NUMBER_AT)
		return call->number;
	if (offset == ARCH_AT)
		return ARCH;
	if (ARCH == UNKNOWN || call->third == UNKNOWN)
		return UNKNOWN;
	if (offset == THIRD_AT)
		return call->third;
	return offset == THIRD_HIGH_AT ? 0 : UNKNOWN;
}

/* The index register and the scratch words are not followed. */
static int64_t value_after(const struct filter_step *step,
			   const struct call *call, int64_t value)
{
	const int class = CLASS(step->code);

	if (step->code == LOAD_CONSTANT)
		return step->operand;
	if (step->code == LOAD_DATA)
		return data_at(call, step->operand);
	if (step->code == AND && value != UNKNOWN)
		return value & step->operand;
	if (class == LOAD_INDEX || class == STORE || class == STORE_INDEX ||
	    step->code == TO_INDEX)
		return value;
	return UNKNOWN;
}

static bool holds(const struct filter_step *step, int64_t value)
{
	switch (OPERATION(step->code)) {
	case EQUAL:
		return value == step->operand;
	case ABOVE:
		return value > step->operand;
	case NOT_BELOW:
		return value >= step->operand;
	default:
		return value & step->operand;
	}
}

static enum verdict verdict_of(const struct filter_step *step, int64_t value)
{
	if (step->code == RETURN)
		value = step->operand;
	if (value == UNKNOWN)
		return VERDICT_HARMS;
	if (ACTION(value) == ACTION_ALLOW || ACTION(value) == ACTION_LOG)
		return VERDICT_ALLOWED;
	/* With an errno of 0 the call would seem to have been made. */
	return ACTION(value) == ACTION_ERRNO && (uint16_t)value ?
		       VERDICT_FAILS :
		       VERDICT_HARMS;
}

enum verdict filter_judge(const struct filter *filter, long number, long third)
{
	const struct call call = { number, third };
	struct path paths[FORKS_MAX] = { { 0 } };
	enum verdict worst = VERDICT_ALLOWED;
	int count = 1;

	for (int left = STEPS_MAX; count; left--) {
		struct path *path = &paths[count - 1];
		const struct filter_step *step;

		if (!left || count == FORKS_MAX || path->at >= filter->length)
			return VERDICT_HARMS;
		step = &filter->steps[path->at++];
		if (CLASS(step->code) == RETURN) {
			if (verdict_of(step, path->value) > worst)
				worst = verdict_of(step, path->value);
			count--;
		} else if (CLASS(step->code) != JUMP) {
			path->value = value_after(step, &call, path->value);
		} else if (OPERATION(step->code) == ALWAYS) {
			path->at += step->operand;
		} else if (path->value == UNKNOWN || step->code & FROM_INDEX) {
			paths[count++] =
				(struct path){ path->at + step->if_true,
					       path->value };
			path->at += step->if_false;
		} else {
			path->at += holds(step, path->value) ? step->if_true :
							       step->if_false;
		}
	}
	return worst;
}

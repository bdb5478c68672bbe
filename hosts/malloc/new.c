// SPDX-License-Identifier: MIT
/*
 * C++'s new and delete. jemalloc and mimalloc replace them with code that never
 * calls malloc(), so for theirs we stand in. Anyone else's end in malloc(), or in
 * a replacement that the program counts on, so ours are withdrawn from the symbol
 * table: a plug-in then gets the operators that it would have had, perhaps its
 * own. What was bound to ours before the start is passed on.
 */
#include "hosts/malloc/allocator.h"

#include <stdlib.h>

#if __SIZEOF_SIZE_T__ == 8
#define SIZE "m"
#else
#define SIZE "j"
#endif
#define ALIGN "St11align_val_t"
#define NOTHROW "RKSt9nothrow_t"

/* X(name, symbol); each has a form for arrays too. */
#define BOTH(X, kind, name, single, array, arguments)                          \
	X(kind, name, single arguments) X(kind, name##_array, array arguments)
#define NEW(X, kind, name, more) BOTH(X, kind, name, "_Znw", "_Zna", SIZE more)
#define DELETE(X, name, more) BOTH(X, DELETE, name, "_Zdl", "_Zda", "Pv" more)

/* clang-format off */
#define OPERATORS(X)							\
	NEW(X, NEW, plain, "")						\
	NEW(X, NEW, nothrow, NOTHROW)					\
	NEW(X, ALIGNED_NEW, aligned, ALIGN)				\
	NEW(X, ALIGNED_NEW, aligned_nothrow, ALIGN NOTHROW)		\
	DELETE(X, delete_plain, "")					\
	DELETE(X, delete_sized, SIZE)					\
	DELETE(X, delete_nothrow, NOTHROW)				\
	DELETE(X, delete_aligned, ALIGN)				\
	DELETE(X, delete_sized_aligned, SIZE ALIGN)			\
	DELETE(X, delete_aligned_nothrow, ALIGN NOTHROW)
/* clang-format on */

/* Every form's arguments fit these, and a callee ignores those it lacks. */
typedef void *new_fn(size_t size, size_t second, size_t third);
typedef void delete_fn(void *block, size_t second, size_t third);

struct op {
	const char *symbol;
	void *next;    /* NULL unless it was there at the start */
	void *pass_on; /* the same, if it is not the allocator's */
	bool kept;
};

#define DEFINE_OP(kind, name, text)                                            \
	static struct op name##_op = { .symbol = (text) };
OPERATORS(DEFINE_OP)

#define LIST_OP(kind, name, text) &name##_op,
static struct op *const ops[] = { OPERATORS(LIST_OP) NULL };

static bool is_allocators(const struct op *op)
{
	return op->next && !op->pass_on;
}

void operators_resolve(void)
{
	for (struct op *const *op = ops; *op; op++) {
		(*op)->next = module_next((*op)->symbol);
		if (!module_holds(&allocator, (*op)->next))
			(*op)->pass_on = (*op)->next;
	}
}

void operators_redirect(const struct module *us)
{
	for (struct op *const *op = ops; *op; op++)
		if (is_allocators(*op))
			allocator_redirect(us, (*op)->symbol);
}

void operators_keep(const char *name)
{
	for (struct op *const *op = ops; *op; op++)
		if (!(*op)->next && module_same_name(name, (*op)->symbol))
			(*op)->kept = true;
}

void operators_withdraw(const struct module *us)
{
	for (struct op *const *op = ops; *op; op++)
		if (!is_allocators(*op) && !(*op)->kept)
			module_redefine(us, module_symbol(us, (*op)->symbol),
					NULL);
}

/* Only C++ can run the new handler and throw. */
static __attribute__((noinline)) void *retry(const struct op *op, size_t size,
					     size_t second, size_t third,
					     const void *caller)
{
	new_fn *real = op->next;

	if (!real) {
		preload_warn("operator new is out of memory, and can't throw");
		abort();
	}
	return adopt(real(size, second, third), size, caller);
}

always_inline void *stand_in(const struct op *op, bool aligned, size_t size,
			     size_t second, size_t third)
{
	const size_t bytes = size ? size : 1;
	void *block;

	if (unlikely(!settled) && allocator_ready() && op->pass_on)
		return ((new_fn *)op->pass_on)(size, second, third);
	block = aligned ? allocate_aligned(second, bytes, CALLER) :
			  allocate(bytes);
	return block ? block : retry(op, size, second, third, CALLER);
}

#define DEFINE_ANY_NEW(name, text, aligned)                                    \
	PRELOAD_EXPORT new_fn op_##name __asm__(text);                         \
	void *op_##name(size_t size, size_t second, size_t third)              \
	{                                                                      \
		if (__builtin_expect(!!name##_op.pass_on, 1))                  \
			return ((new_fn *)name##_op.pass_on)(size, second,     \
							     third);           \
		return stand_in(&name##_op, aligned, size, second, third);     \
	}
#define DEFINE_NEW(name, text) DEFINE_ANY_NEW(name, text, false)
#define DEFINE_ALIGNED_NEW(name, text) DEFINE_ANY_NEW(name, text, true)

#define DEFINE_DELETE(name, text)                                              \
	PRELOAD_EXPORT delete_fn op_##name __asm__(text);                      \
	void op_##name(void *block, size_t second, size_t third)               \
	{                                                                      \
		if (name##_op.pass_on)                                         \
			((delete_fn *)name##_op.pass_on)(block, second,        \
							 third);               \
		else                                                           \
			release(block);                                        \
	}

#define DEFINE(kind, name, text) DEFINE_##kind(name, text)
OPERATORS(DEFINE)

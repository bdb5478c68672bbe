// SPDX-License-Identifier: MIT
#include "lib/unwind/unwind.h"

#include <errno.h>

#include "lib/unwind/walk.h"
#include "lib/vm.h"

/* How far from the top the request's first frame is looked for. */
#define SKIP_MAX 32

struct htally_unwinder *
htally_unwinder_new(struct htally_module_record *records,
		    struct htally_strings *strings)
{
	struct htally_unwinder *unwinder = htally_vm_map(sizeof(*unwinder));
	const int saved = errno;

	if (!unwinder)
		return NULL;
	unwinder->main_stack = htally_stack_of_main();
	htally_modules_init(&unwinder->modules, records, strings);
	errno = saved;
	return unwinder;
}

void htally_unwinder_ask_paths(struct htally_unwinder *unwinder)
{
	unwinder->modules.asks_kernel = true;
}

void htally_unwinder_free(struct htally_unwinder *unwinder)
{
	if (unwinder)
		htally_vm_unmap(unwinder, sizeof(*unwinder));
}

void htally_unwinder_fork_child(struct htally_unwinder *unwinder)
{
	if (htally_modules_fork_child(&unwinder->modules))
		htally_vm_clear(&unwinder->cache, sizeof(unwinder->cache));
}

bool htally_unwinding_identify(struct htally_unwinding *walk, uintptr_t pc)
{
	struct htally_modules *modules = &walk->unwinder->modules;
	struct htally_image image;
	uint32_t module;

	if (htally_span_holds(walk->image.span, pc - 1, 1))
		return true;
	if (!htally_modules_find(modules, pc - 1, &image))
		return false;
	module = htally_modules_number(modules, &image);
	if (module)
		walk->loaded.words[(module - 1) / 64] |= UINT64_C(1)
							 << (module - 1) % 64;
	walk->image = image;
	walk->module = module;
	return true;
}

uint64_t htally_unwinding_entry(struct htally_unwinding *walk, uintptr_t pc)
{
	const uint64_t entry = htally_cache_get(&walk->unwinder->cache, pc);
	const uint32_t module = htally_entry_module(entry);

	if (!entry || !htally_entry_is_for(entry, pc))
		return 0;
	if (htally_unwinding_trusts(walk, module) ||
	    (htally_unwinding_identify(walk, pc) && walk->module == module))
		return entry;
	return 0;
}

/* A frame's bits for the module of @pc, and the addresses that share them. */
static uint64_t module_bits(struct htally_unwinding *walk, uintptr_t pc,
			    struct htally_span *span)
{
	const uint64_t entry = htally_unwinding_entry(walk, pc);
	uint64_t module = 0;

	*span = (struct htally_span){ pc - 1, pc };
	if (entry) {
		module = htally_entry_module(entry);
		*span = walk->unwinder->modules.spans[module - 1];
	} else if (htally_unwinding_identify(walk, pc)) {
		module = walk->module;
		*span = walk->image.span;
		htally_cache_put(&walk->unwinder->cache, pc, module,
				 HTALLY_ENTRY_UNREAD);
	}
	return module * htally_frame_pack(1, 0);
}

/*
 * A frame pointer points at the caller's, with the return address above it.
 * The chain must climb, except where it leaves one stack for another.
 */
static inline __reads_stack bool follow(struct htally_stack *stack,
					struct htally_unwind_cursor *at)
{
	const uintptr_t *record = (const uintptr_t *)at->fp;
	const uint32_t size = 2 * sizeof(*record);

	if (unlikely(at->fp % sizeof(*record)))
		return false;
	if (likely(htally_span_holds(stack->window, at->fp, size)) ?
		    at->fp < at->sp :
		    !htally_stack_move(stack, at->fp, size))
		return false;
	if (unlikely(!record[1]))
		return false;
	htally_stack_prefetch(at->fp);
	at->sp = at->fp + size;
	at->pc = htally_bare_address(record[1]);
	at->fp = record[0];
	return true;
}

/* If it is lost, the cursor is at the last frame written. */
static __reads_stack __noinline enum htally_unwinding_end
walk_pointers(struct htally_unwinding *walk)
{
	enum htally_unwinding_end end = HTALLY_WALK_ON;
	struct htally_unwind_cursor at = walk->at;
	uint64_t *const limit = walk->end;
	uint64_t *next = walk->next;
	uint64_t low = 0, size = 0, bits = 0;

	while (next < limit) {
		if (unlikely(at.pc - low >= size)) {
			struct htally_span span;

			bits = module_bits(walk, at.pc, &span);
			low = span.low + 1;
			size = span.high - span.low;
		}
		*next++ = bits | htally_frame_address(at.pc);
		if (unlikely(!follow(&walk->stack, &at))) {
			end = HTALLY_WALK_LOST;
			break;
		}
	}
	walk->at = at;
	walk->next = next;
	return end;
}

#ifdef HTALLY_HAVE_TABLES

#define drop_anchor(anchor)                                                    \
	do {                                                                   \
		htally_save_registers((anchor)->registers.values,              \
				      (anchor)->pc);                           \
		(anchor)->registers.known = HTALLY_SAVED;                      \
	} while (0)

/* By the tables whatever the method: our own code keeps no frame pointers. */
static enum htally_unwinding_end take_one(struct htally_unwinding *walk,
					  uint64_t *frame)
{
	return htally_dwarf_step(walk, frame);
}

static enum htally_unwinding_end walk_on(struct htally_unwinding *walk,
					 enum htally_unwind_method method)
{
	enum htally_unwinding_end end;
	bool null;

	if (method != HTALLY_BY_FRAME_POINTERS)
		return htally_dwarf_walk(walk);
	if (walk_pointers(walk) == HTALLY_WALK_ON)
		return HTALLY_WALK_ON;
	/* libc starts programs and threads in code that has none either. */
	null = !walk->at.fp;
	end = HTALLY_WALK_LOST;
	if (htally_dwarf_find_sp(walk, &walk->at)) {
		walk->next--;
		end = htally_dwarf_walk(walk);
	}
	return end == HTALLY_WALK_LOST && null ? HTALLY_WALK_WHOLE : end;
}

#else

#define drop_anchor(anchor) ((void)0)

static enum htally_unwinding_end take_one(struct htally_unwinding *walk,
					  uint64_t *frame)
{
	struct htally_span unused;

	*frame = module_bits(walk, walk->at.pc, &unused) |
		 htally_frame_address(walk->at.pc);
	if (follow(&walk->stack, &walk->at))
		return HTALLY_WALK_ON;
	return walk->at.fp ? HTALLY_WALK_LOST : HTALLY_WALK_WHOLE;
}

static enum htally_unwinding_end walk_on(struct htally_unwinding *walk,
					 enum htally_unwind_method method)
{
	const enum htally_unwinding_end end = walk_pointers(walk);

	(void)method;
	return end == HTALLY_WALK_LOST && !walk->at.fp ? HTALLY_WALK_WHOLE :
							 end;
}

#endif

/* Moves the cursor to @first if that is near. False if the way is lost. */
static bool skip_to(struct htally_unwinding *walk, uintptr_t first)
{
	const struct htally_unwind_cursor top = walk->at;
	enum htally_unwinding_end end = HTALLY_WALK_ON;
	uint64_t unused;

	for (int left = SKIP_MAX; left-- && end == HTALLY_WALK_ON;) {
		if (walk->at.pc == first)
			return true;
		end = take_one(walk, &unused);
	}
	walk->at = top;
	return end != HTALLY_WALK_LOST;
}

/* Out of line, so that its frame lies below the registers that we saved. */
static __noinline void find_stacks(struct htally_unwinding *walk,
				   const struct htally_unwind_request *request)
{
	const struct htally_span first = walk->unwinder->main_stack;
	struct htally_stack *stack = &walk->stack;
	const uintptr_t here = (uintptr_t)__builtin_frame_address(0);

	stack->known[0].low = request->stack_low;
	stack->known[0].high = request->stack_high;
	stack->known[1].low = request->signal_low;
	stack->known[1].high = request->signal_high;
	/* Wherever we run, our own frames and the rest of their page exist. */
	stack->known[2].low = here;
	stack->known[2].high = htally_align(walk->at.sp, HTALLY_PAGE_MIN);
	/* musl's bounds for the main thread are what it had used by then. */
	if (htally_span_holds(first, here, 1) &&
	    !htally_span_holds(stack->known[0], here, 1))
		stack->known[2].high = first.high;
	stack->probe = request->probe;
	stack->window = stack->known[0];
	htally_stack_reach(stack, here, 1);
}

static void begin(struct htally_unwinding *walk,
		  const struct htally_unwind_request *request)
{
	struct htally_module_set *resident =
		&walk->unwinder->modules.resident_set;

	/*
	 * [resident] Pairs with the add of a module's bit, for its span.
	 * arm64: LDAR.
	 */
	for (size_t i = 0; i < ARRAY_SIZE(resident->words); i++)
		walk->loaded.words[i] = load_acquire(&resident->words[i]);
	walk->image.span = (struct htally_span){ 0, 0 };
	find_stacks(walk, request);
}

static enum htally_unwinding_end
run(struct htally_unwinding *walk, const struct htally_unwind_request *request)
{
	const uintptr_t first = htally_bare_address((uintptr_t)request->first);
	struct htally_span unused;

	begin(walk, request);
	if (first && !skip_to(walk, first)) {
		/* The caller has told us one frame, at least. */
		*walk->next++ = module_bits(walk, first, &unused) |
				htally_frame_address(first);
		return HTALLY_WALK_LOST;
	}
	return walk_on(walk, request->method);
}

/* Puts the cursor at the caller of the function in which this is written. */
#define start_at_caller(walk)                                                  \
	do {                                                                   \
		drop_anchor(&(walk)->anchor);                                  \
		(walk)->at.pc = htally_bare_address(                           \
			(uintptr_t)__builtin_return_address(0));               \
		(walk)->at.sp = (uintptr_t)htally_own_cfa();                   \
		(walk)->at.fp = *(uintptr_t *)__builtin_frame_address(0);      \
	} while (0)

__noinline __reads_stack void
htally_unwind(struct htally_unwinder *unwinder,
	      const struct htally_unwind_request *request,
	      struct htally_trace *trace)
{
	struct htally_unwinding walk;

	trace->depth = 0;
	trace->cut = true;
	if (!trace->capacity)
		return;
	start_at_caller(&walk);
	walk.unwinder = unwinder;
	walk.next = trace->frames;
	walk.end = trace->frames + trace->capacity;
	trace->cut = run(&walk, request) != HTALLY_WALK_WHOLE;
	trace->depth = walk.next - trace->frames;
}

struct htally_stretches {
	struct htally_unwinding walk;
	const struct htally_unwind_request
		*request; /* NULL once it has begun */
	enum htally_unwinding_end end;
};

/* Most walkers ask for no stretch, so the rest of the set-up waits for one. */
__noinline __reads_stack void
htally_unwind_in_stretches(struct htally_unwinder *unwinder,
			   const struct htally_unwind_request *request,
			   void (*fn)(struct htally_stretches *, void *),
			   void *arg)
{
	struct htally_stretches stretches;

	start_at_caller(&stretches.walk);
	stretches.walk.unwinder = unwinder;
	stretches.request = request;
	fn(&stretches, arg);
}

static void begin_stretches(struct htally_stretches *stretches)
{
	const uintptr_t first =
		htally_bare_address((uintptr_t)stretches->request->first);

	begin(&stretches->walk, stretches->request);
	stretches->request = NULL;
	stretches->end = !first || skip_to(&stretches->walk, first) ?
				 HTALLY_WALK_ON :
				 HTALLY_WALK_LOST;
}

/* Addresses on different stacks, such as a signal handler's, have no order. */
static bool has_passed(const struct htally_unwinding *walk, uintptr_t until)
{
	return until < walk->at.sp &&
	       htally_span_holds(walk->stack.window, until,
				 walk->at.sp - until);
}

bool htally_unwind_stretch(struct htally_stretches *stretches, uintptr_t until,
			   uintptr_t hidden, struct htally_trace *trace)
{
	struct htally_unwinding *walk = &stretches->walk;
	struct htally_span span = { 0, 0 };

	if (stretches->request)
		begin_stretches(stretches);
	if (hidden)
		module_bits(walk, hidden + 1, &span);
	/* Hidden frames take no room, so the room alone sets no bound. */
	for (uint32_t left = HTALLY_DEPTH_MAX;
	     stretches->end == HTALLY_WALK_ON && !has_passed(walk, until);
	     left--) {
		const uintptr_t pc = walk->at.pc;
		uint64_t frame;

		stretches->end =
			left ? take_one(walk, &frame) : HTALLY_WALK_LOST;
		if (!left || has_passed(walk, until) ||
		    (until && !htally_frame_module(frame)))
			break;
		if (htally_span_holds(span, pc - 1, 1))
			continue;
		if (trace->depth == trace->capacity) {
			trace->cut = true;
			return false;
		}
		trace->frames[trace->depth++] = frame;
	}
	if (until || stretches->end == HTALLY_WALK_WHOLE)
		return true;
	trace->cut = true;
	return false;
}

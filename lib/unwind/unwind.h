/* SPDX-License-Identifier: MIT */
/* Walking the calling thread's native stack. Walks are wait-free. */
#ifndef HTALLY_LIB_UNWIND_UNWIND_H
#define HTALLY_LIB_UNWIND_UNWIND_H

#include "lib/strings.h"
#include "lib/unwind/frame.h"

enum htally_unwind_method {
	HTALLY_BY_TABLES, /* .eh_frame; without HTALLY_HAVE_TABLES, the next */
	HTALLY_BY_FRAME_POINTERS,
};

/* Where a walk puts its frames. The caller sets the first two fields. */
struct htally_trace {
	uint64_t *frames; /* as in lib/unwind/frame.h, innermost first */
	uint32_t capacity;
	uint32_t depth;
	bool cut; /* the walk ended before the outermost frame */
};

struct htally_unwind_request {
	enum htally_unwind_method method;
	uintptr_t stack_low; /* both 0 if unknown */
	uintptr_t stack_high;
	/* Frames before this return address are left out, if it comes early. */
	const void *first;
	/* The thread's sigaltstack(); both 0 if there is none, or unknown. */
	uintptr_t signal_low;
	uintptr_t signal_high;
	/*
	 * On any other stack, ask the kernel whether each page can be read.
	 * That is a system call; without it the walk is cut where the page ends.
	 */
	bool probe;
};

struct htally_unwinder;

/*
 * Modules are described in @records, which has HTALLY_MODULES_MAX entries, and
 * their paths are added to @strings. Returns NULL if out of memory.
 */
struct htally_unwinder *
htally_unwinder_new(struct htally_module_record *records,
		    struct htally_strings *strings);
/*
 * Before any walk: lets the first walk through each library that dlopen() adds
 * ask the kernel for its file. That takes a few system calls.
 */
void htally_unwinder_ask_paths(struct htally_unwinder *unwinder);
void htally_unwinder_free(struct htally_unwinder *unwinder);
/* In a child, whose records have been copied. */
void htally_unwinder_fork_child(struct htally_unwinder *unwinder);

/* Sets the trace's depth and cut. */
void htally_unwind(struct htally_unwinder *unwinder,
		   const struct htally_unwind_request *request,
		   struct htally_trace *trace);

/* A walk that is taken a stretch at a time. It lasts as long as @fn runs. */
struct htally_stretches;

void htally_unwind_in_stretches(struct htally_unwinder *unwinder,
				const struct htally_unwind_request *request,
				void (*fn)(struct htally_stretches *, void *),
				void *arg);
/*
 * Appends to @trace, as htally_walk_native() describes. Gives false, and sets
 * the trace's cut, where that does.
 */
bool htally_unwind_stretch(struct htally_stretches *stretches, uintptr_t until,
			   uintptr_t hidden, struct htally_trace *trace);

#endif

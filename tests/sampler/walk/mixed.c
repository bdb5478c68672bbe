// SPDX-License-Identifier: MIT
/*
 * A toy interpreter whose scripts call C, which calls scripts again. The truth
 * is what each function finds as its own return address.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/sampler/alloc/host.h"

#define RUNS_MAX 200
#define FRAMES_MAX 1024
#define kept __attribute__((noinline))
#define no_tail_call() __asm__ __volatile__("" ::: "memory")

/* One run of the interpreter's loop, which lies on the C stack. */
struct run {
	const struct run *outer;
	uint32_t line;
	const void *returns_to; /* in the C function that began it */
};

static struct host host;
static const struct run *innermost;
static uint32_t function, runs;
static const void *hidden, *leaf_returns_to;
static const void *returns[RUNS_MAX + 1];
static bool to_the_root = true, through_libc, whole;
static struct htally_frame frames[FRAMES_MAX];

static void walker(struct htally_walk *walk, void *arg)
{
	(void)arg;
	for (const struct run *run = innermost; run; run = run->outer) {
		htally_walk_native(walk, run, hidden);
		htally_walk_function(walk, function, run->line);
	}
	if (to_the_root)
		whole = htally_walk_native(walk, NULL, hidden);
}

static kept void allocate(void)
{
	const struct htally_allocation object = {
		.size = 8,
		.caller = leaf_returns_to = __builtin_return_address(0),
	};

	htally_alloc_record(&host.thread, &object, HTALLY_SAMPLE_ALL);
	no_tail_call();
}

static void loop(void);

static int compare(const void *a, const void *b)
{
	(void)a, (void)b;
	allocate();
	return 0;
}

static kept void builtin(void)
{
	int two[2] = { 0 };

	if (innermost->line < runs)
		loop();
	else if (through_libc)
		qsort(two, 2, sizeof(*two), compare);
	else
		allocate();
	no_tail_call();
}

static kept void loop(void)
{
	const struct run run = { innermost, innermost ? innermost->line + 1 : 1,
				 __builtin_return_address(0) };

	returns[run.line] = run.returns_to;
	innermost = &run;
	builtin();
	innermost = run.outer;
}

struct result {
	size_t count;
	size_t right; /* frames from the innermost on that are as they must be */
	size_t in_libc;
	bool cut;
};

static bool is_right(size_t index)
{
	const struct htally_frame *frame = &frames[index];
	const uint32_t line = runs - (uint32_t)(index - 1) / 2;

	if (!index)
		return frame->address == (uintptr_t)leaf_returns_to;
	if (index % 2)
		return frame->line == line && !strcmp(frame->function, "f") &&
		       !strcmp(frame->file, "a.toy");
	return frame->address == (uintptr_t)returns[line];
}

static struct result interpret(uint32_t depth, const char *options)
{
	struct htally_recording *recording;
	const struct htally_site *site;
	struct result result = { 0 };

	host_start(&host, NULL, options);
	function = htally_function(host.tally, "f", "a.toy");
	htally_thread_set_walker(&host.thread, walker, NULL);
	runs = depth;
	loop();
	recording = host_capture(&host);
	site = htally_recording_site(recording, 0);
	tap_require(site);
	result.cut = site->cut;
	result.count = htally_site_frames(recording, site, frames, FRAMES_MAX);
	while (result.right < result.count &&
	       result.right <= 2 * (size_t)runs && is_right(result.right))
		result.right++;
	for (size_t i = 0; i < result.count; i++)
		result.in_libc +=
			frames[i].module &&
			frames[i].module->start <= (uintptr_t)stdout &&
			frames[i].module->end > (uintptr_t)stdout;
	htally_recording_close(recording);
	host_stop(&host);
	return result;
}

static void frames_interleave(void)
{
	struct result result = interpret(RUNS_MAX, "unwind=dwarf");

	tap_eq((int64_t)result.right, 2 * RUNS_MAX + 1,
	       "each script frame stands for its loop, between C's");
	tap_ok(whole && !result.cut && result.count > result.right,
	       "and the rest reach the root");
	result = interpret(RUNS_MAX, "unwind=dwarf,stack-depth=7");
	tap_ok(result.right == 7 && result.count == 7 && result.cut && !whole,
	       "past stack-depth the innermost are kept, and it is cut");
	to_the_root = false;
	result = interpret(3, "unwind=dwarf");
	tap_ok(result.count == 6 && result.right == 6 && !result.cut,
	       "a walker may end at its own root");
	to_the_root = true;
}

static void a_module_is_hidden(void)
{
	struct result shown, left;

	through_libc = true;
	shown = interpret(2, "unwind=dwarf");
	hidden = stdout;
	left = interpret(2, "unwind=dwarf");
	hidden = NULL;
	through_libc = false;
	tap_ok(shown.in_libc >= 2 && !left.in_libc &&
		       left.count == shown.count - shown.in_libc,
	       "the %zu frames of a hidden module go, and no others",
	       shown.in_libc);
}

static void wild_walker(struct htally_walk *walk, void *arg)
{
	(void)arg;
	htally_walk_function(walk, UINT32_MAX, 5);
	htally_walk_function(walk, function, 6);
	htally_walk_frame(walk, "f", "a.toy", 6);
}

static void functions_have_numbers(void)
{
	struct htally_recording *recording;

	host_start(&host, NULL, "");
	function = htally_function(host.tally, "f", "a.toy");
	tap_ok(function &&
		       function == htally_function(host.tally, "f", "a.toy"),
	       "a function has one number");
	tap_ok(function != htally_function(host.tally, "f", "b.toy"),
	       "and its namesake in another file has another");
	tap_eq(htally_function(host.tally, NULL, NULL), 0, "no names give 0");
	htally_thread_set_walker(&host.thread, wild_walker, NULL);
	allocate();
	recording = host_capture(&host);
	tap_require(htally_site_frames(recording,
				       htally_recording_site(recording, 0),
				       frames, FRAMES_MAX) == 3);
	tap_ok(!frames[0].address && !*frames[0].function &&
		       frames[0].line == 5,
	       "a number that was never given out has no name");
	tap_ok(frames[1].function == frames[2].function &&
		       !strcmp(frames[1].file, "a.toy"),
	       "by number or by name, it is the same frame");
	htally_recording_close(recording);
	host_stop(&host);
}

int main(void)
{
	const struct result bare = interpret(3, "unwind=off");

	tap_ok(bare.count == 3 && !bare.cut,
	       "with unwind=off there are the script's frames alone");
	functions_have_numbers();
#if defined(HAS_TABLES) && !defined(__SANITIZE_ADDRESS__)
	frames_interleave();
	a_module_is_hidden();
#else
	(void)frames_interleave, (void)a_module_is_hidden;
	tap_skip("this needs unwind tables, in libc too");
#endif
	return tap_done();
}

// SPDX-License-Identifier: MIT
/* Stacks in the profile: the host's own frames, deep ones, and too many. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/sampler/alloc/host.h"

/* Frame n from the root is on line n + 1, but the innermost is on @leaf. */
struct script {
	uint32_t depth;
	uint32_t leaf;
	bool gives_up;
};

static void walk_script(struct htally_walk *walk, void *arg)
{
	const struct script *script = arg;

	if (script->depth)
		htally_walk_frame(walk, "leaf", NULL, script->leaf);
	for (uint32_t n = script->depth; n > 1; n--)
		if (!htally_walk_frame(walk, "recurse", "a.lua", n - 1))
			return;
	if (script->gives_up)
		htally_walk_cut(walk);
}

static bool is_frame_of(const struct script *script, uint32_t index,
			const struct htally_frame *frame)
{
	return !frame->address && !frame->module &&
	       frame->line == (index ? script->depth - index : script->leaf) &&
	       !strcmp(frame->function, index ? "recurse" : "leaf") &&
	       !strcmp(frame->file, index ? "a.lua" : "");
}

static uint32_t right_in_callback;

static void read_frames(const struct htally_sampled_alloc *sample, void *script)
{
	struct htally_frame frame;

	right_in_callback = 0;
	for (uint32_t i = 0; htally_sample_frame(sample, i, &frame); i++)
		right_in_callback += is_frame_of(script, i, &frame);
}

static struct htally_frame frames[5000];

static void host_frames_come_back(struct script script, uint32_t kept)
{
	struct htally_recording *recording;
	const struct htally_site *site;
	struct host host;
	size_t count, right = 0;

	host_start(&host, NULL, "sample-bytes=all");
	htally_thread_set_walker(&host.thread, walk_script, &script);
	htally_alloc_callback_add(host.tally, HTALLY_STREAM_ALL, read_frames,
				  &script, NULL);
	host_alloc(&host, 8, 0);
	host_alloc(&host, 8, 0);
	recording = host_capture(&host);
	site = htally_recording_site(recording, 0);
	count = htally_site_frames(recording, site, frames, COUNT_OF(frames));
	for (uint32_t i = 0; i < count; i++)
		right += is_frame_of(&script, i, &frames[i]);
	tap_ok(site->samples == 2 && site->depth == kept && right == kept &&
		       right_in_callback == kept &&
		       site->cut == (kept < script.depth || script.gives_up),
	       "of %u frames, %u come back%s", script.depth, kept,
	       site->cut ? ", marked as cut" : "");
	htally_recording_close(recording);
	host_stop(&host);
}

static void many_stacks_keep_their_weight(uint32_t depth, uint32_t count,
					  const char *options, size_t sites)
{
	struct script script = { depth, 0, false };
	struct htally_recording *recording;
	struct host host;

	host_start(&host, NULL, options);
	htally_thread_set_walker(&host.thread, walk_script, &script);
	for (; script.leaf < count; script.leaf++)
		host_churn(&host, 8, 0, 1);
	recording = host_capture(&host);
	tap_ok(sum_sites(recording, NULL).bytes[HTALLY_VIEW_ALLOCATED].value ==
			       8.0 * count &&
		       htally_recording_site(recording, sites - 1) &&
		       !htally_recording_site(recording, sites),
	       "%u stacks of %u frames: %zu sites hold all the weight", count,
	       depth, sites);
	htally_recording_close(recording);
	host_stop(&host);
}

static void full_strings_are_counted(void)
{
	struct htally *tally = fixture_new(NULL, "string-space=1K");
	const uint32_t first = htally_type(tally, "first");
	int refused = 0;
	char name[16];

	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "type %d", i);
		refused += !htally_type(tally, name);
	}
	tap_ok(refused && first && htally_type(tally, "first") == first,
	       "with string-space full, known types keep their numbers");
	tap_eq(fixture_stat(tally, HTALLY_STAT_STRINGS_LOST), refused,
	       "and the others are counted");
	htally_destroy(tally);
}

/* The names end where readable memory does, so a read past them would fault. */
static void walk_unterminated(struct htally_walk *walk, void *end)
{
	htally_walk_frame_n(walk, (char *)end - 4, 4, (char *)end - 8, 4, 7);
	htally_walk_frame_n(walk, "cut\0off", 7, NULL, 9, 0);
}

static void names_may_have_a_length(void)
{
	const size_t page = (size_t)sysconf(_SC_PAGESIZE);
	char *memory = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct htally_recording *recording;
	const struct htally_site *site;
	struct host host;
	char *end;

	tap_require(memory != MAP_FAILED);
	end = memory + page;
	tap_require(!mprotect(end, page, PROT_NONE));
	memcpy(end - 8, (char[8]){ 'a', '.', 'r', 'b', 'e', 'a', 'c', 'h' }, 8);
	host_start(&host, NULL, "sample-bytes=all");
	tap_ok(htally_type_n(host.tally, end - 4, 4) ==
			       htally_type(host.tally, "each") &&
		       !htally_type_n(host.tally, end, 0),
	       "a type has one number, with a length or with a NUL");
	htally_thread_set_walker(&host.thread, walk_unterminated, end);
	host_alloc(&host, 8, htally_type_n(host.tally, end - 4, 3));
	recording = host_capture(&host);
	site = htally_recording_site(recording, 0);
	tap_require(htally_site_frames(recording, site, frames, 2) == 2);
	tap_str(site->type, "eac", "a type ends at its length");
	tap_str(frames[0].function, "each", "so does a function");
	tap_str(frames[0].file, "a.rb", "and a file");
	tap_str(frames[1].function, "cut", "a NUL ends a name sooner");
	htally_recording_close(recording);
	host_stop(&host);
	munmap(memory, 2 * page);
}

static const void *outer_return;

static __attribute__((noinline)) void allocate_for_caller(struct host *host)
{
	const struct htally_allocation object = {
		.size = 8,
		.caller = outer_return = __builtin_return_address(0),
	};

	htally_alloc_record(&host->thread, &object, HTALLY_SAMPLE_ALL);
}

static void native_stacks_start_at_the_caller(void)
{
	struct htally_recording *recording;
	struct host host;

	host_start(&host, NULL, "unwind=dwarf");
	allocate_for_caller(&host);
	recording = host_capture(&host);
	tap_ok(htally_site_frames(recording,
				  htally_recording_site(recording, 0), frames,
				  1) == 1 &&
		       frames[0].address == (uintptr_t)outer_return &&
		       frames[0].module &&
		       strstr(frames[0].module->path, "stacks"),
	       "a native stack starts at the caller, in this program");
	htally_recording_close(recording);
	host_stop(&host);
}

typedef void note_fn(struct htally_thread *thread, void *address, size_t size,
		     struct htally_purpose *purpose, uint32_t type);

/* In tests/sampler/alloc/ffi.c, which does not see the inline function. */
extern note_fn *const real_alloc_note;

#ifdef __clang__
#define UNOPTIMIZED __attribute__((noinline, optnone))
#else
#define UNOPTIMIZED __attribute__((noinline, optimize("O0")))
#endif

static UNOPTIMIZED void note_unoptimized(struct host *host, bool real)
{
	if (real)
		real_alloc_note(&host->thread, NULL, 8, NULL, 0);
	else
		htally_alloc_note(&host->thread, NULL, 8, NULL, 0);
	outer_return = __builtin_return_address(0);
}

static void notes_leave_no_frame(bool real)
{
	struct htally_recording *recording;
	struct host host;

	host_start(&host, NULL, "sample-bytes=all,unwind=dwarf");
	note_unoptimized(&host, real);
	recording = host_capture(&host);
	tap_ok(htally_site_frames(recording,
				  htally_recording_site(recording, 0), frames,
				  2) == 2 &&
		       frames[1].address == (uintptr_t)outer_return,
	       "%s, htally_alloc_note() is not in the stack",
	       real ? "as a real symbol" : "unoptimized");
	htally_recording_close(recording);
	host_stop(&host);
}

/* raise() is declared a leaf, so a plain store before it may be dropped. */
static struct host *volatile signalled;

static void allocate_in_handler(int signal)
{
	(void)signal;
	host_alloc(signalled, 8, 0);
}

static void signal_stacks_are_known(void)
{
	static char memory[1 << 16];
	const stack_t stack = { memory, 0, sizeof(memory) };
	const struct sigaction action = { .sa_handler = allocate_in_handler,
					  .sa_flags = SA_ONSTACK };
	struct host host;

	tap_require(!sigaltstack(&stack, NULL) &&
		    !sigaction(SIGUSR1, &action, NULL));
	host_start(&host, NULL, "sample-bytes=all,unwind=dwarf");
	signalled = &host;
	raise(SIGUSR1);
	signalled = NULL;
/* musl has no unwind data. */
#ifdef HAS_TABLES
	tap_ok(host_sum(&host, NULL).samples == 1 &&
		       !fixture_stat(host.tally, HTALLY_STAT_ALLOC_CUT),
	       "a stack is whole from a handler on its own stack");
#else
	tap_eq(host_sum(&host, NULL).samples, 1, "a handler can take a sample");
#endif
	host_stop(&host);
}

int main(void)
{
	static const uint32_t depths[] = { 0, 1, 31, 32, 33, 64, 3000, 4096 };

	for (size_t i = 0; i < COUNT_OF(depths); i++)
		host_frames_come_back((struct script){ depths[i], 9, false },
				      depths[i]);
	host_frames_come_back((struct script){ 4097, 9, false }, 4096);
	host_frames_come_back((struct script){ 5, 9, true }, 5);
	many_stacks_keep_their_weight(2, SCALED(1000000), "sample-bytes=all",
				      16384 + 1);
	/* Whole, these would need 24 MB: they share their outer frames. */
	many_stacks_keep_their_weight(3000, 1000, "sample-bytes=all", 1000);
	/* A chunk of one frame is 16 bytes, and the first 8 are unused. */
	many_stacks_keep_their_weight(
		1, 1000, "sample-bytes=all,stack-space=1K", 63 + 1);
	full_strings_are_counted();
	names_may_have_a_length();
	native_stacks_start_at_the_caller();
	notes_leave_no_frame(false);
	notes_leave_no_frame(true);
	signal_stacks_are_known();
	return tap_done();
}

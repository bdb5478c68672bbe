// SPDX-License-Identifier: MIT
/* Every call on htally_off() is harmless. */
#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

int every_call(struct htally *tally);

static int calls_in_child(void *arg)
{
	(void)arg;
	return every_call(htally_off()) != 0;
}

/* As a host's threads would, each with state of its own. */
static int use(void *arg)
{
	struct htally *tally = htally_off();
	struct htally_callback *callback;
	struct htally_purpose *purpose;
	struct htally_thread thread;
	struct htally_space *space;

	if (htally_space_add(tally, "heap", 1, &space) ||
	    htally_purpose_add(space, "objects", &purpose) ||
	    htally_callback_add(tally, 1, fixture_count_calls, arg, &callback))
		return 1;
	htally_thread_init_bare(&thread, tally);
	for (int i = 0; i < SCALED(100000); i++) {
		htally_count_alloc(purpose, 4096);
		htally_alloc_note(&thread, &thread, 4096, purpose, 0);
		htally_poll(tally, NULL);
		htally_sample(tally, NULL);
	}
	htally_callback_remove(callback);
	htally_destroy(tally);
	return 0;
}

static void *use_on_thread(void *arg)
{
	tap_require(!use(arg));
	return htally_off();
}

int main(void)
{
	uint64_t calls = 0;
	const pthread_t first = thread_start(use_on_thread, &calls);
	const pthread_t second = thread_start(use_on_thread, &calls);
	const void *theirs = thread_join(first);
	struct fixture on = fixture_simple(NULL, "");

	tap_ok(theirs && theirs == thread_join(second) && !calls,
	       "threads that race to it share one, which calls nothing");
	htally_count_alloc(on.purpose, 3);
	tap_eq(every_call(htally_off()), 0,
	       "every call does nothing, and succeeds");
	tap_eq(every_call(htally_off()), 0, "also after htally_destroy()");
	tap_eq(child_run(calls_in_child, NULL), 0, "and in a child");
	child_check_sealed(use, &calls, "names, counts, samples and polls");
	tap_eq(fixture_row(on.tally, on.purpose).live, 3,
	       "an instance beside it is untouched");
	htally_destroy(on.tally);
	return tap_done();
}

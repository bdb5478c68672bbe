// SPDX-License-Identifier: MIT
/* A runtime may set us up on a thread or a fiber with little stack. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/fixture.h"

#if defined(SANITIZED) || defined(EMULATED)
int main(void)
{
	tap_skip("a sanitizer or an emulator has its own use for the stack");
	return tap_done();
}
#else
/* What docs/options.md says. */
#define ALLOWED (10 << 10)
#define PAINT 0xa5

static _Alignas(4096) unsigned char stack[256 << 10];
static uintptr_t entered;
static size_t used;

static void *set_up(void *text)
{
	static struct htally_opts opts;
	static char err[512];
	struct htally *tally = NULL;

	entered = (uintptr_t)__builtin_frame_address(0);
	memset(&opts, 0, sizeof(opts));
	opts.size = sizeof(opts);
	if (htally_opts_parse(&opts, text, err, sizeof(err)) ||
	    htally_new_explain(&opts, &tally, err, sizeof(err)))
		return err;
	htally_destroy(tally);
	return NULL;
}

/* Before the thread ends, when glibc 2.28 discards its stack's pages. */
static void *measure(void *text)
{
	void *failure = set_up(text);
	size_t untouched = 0;

	while (stack[untouched] == PAINT)
		untouched++;
	used = entered - (uintptr_t)&stack[untouched];
	return failure;
}

static void check(const char *name, bool fails, char *text)
{
	pthread_attr_t attributes;
	pthread_t thread;
	void *failure;

	/* What lazy binding needs depends on the processor. */
	set_up(text);
	memset(stack, PAINT, sizeof(stack));
	tap_require(!pthread_attr_init(&attributes) &&
		    !pthread_attr_setstack(&attributes, stack, sizeof(stack)) &&
		    !pthread_create(&thread, &attributes, measure, text) &&
		    !pthread_join(thread, &failure));
	pthread_attr_destroy(&attributes);
	tap_ok(!!failure == fails && used <= ALLOWED, "%s takes %zu bytes",
	       name, used);
}

int main(void)
{
	char dir[] = "/tmp/heaptally-XXXXXX";
	char text[128];

	tap_require(mkdtemp(dir));
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	tap_require(!setenv("HEAPTALLY_DIR", dir, 1));
	check("counting", false, "interval=250ms");
	check("a profile", false, "record=auto,sample-bytes=on");
	check("a bad option", true, "rcu=maybe");
	snprintf(text, sizeof(text), "record=%s/no/such.htr", dir);
	check("a missing folder", true, text);
	tap_require(!rmdir(dir));
	return tap_done();
}
#endif

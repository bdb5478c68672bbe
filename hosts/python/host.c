// SPDX-License-Identifier: MIT
/* What the preload base needs to know of this host. It builds on malloc's. */
#include "hosts/python/python.h"

#define MINOR_FIRST 11
#define MINOR_LAST 14

struct module interpreter;
uint32_t python_minor;

static bool applies(void)
{
	return module_find(&interpreter, MODULE_BEFORE_US, "Py_Initialize") ||
	       module_find(&interpreter, MODULE_AFTER_US, "Py_Initialize");
}

/* Returns what is wrong with this interpreter, or NULL. */
static const char *study(const char *version)
{
	python_minor = strncmp(version, "3.", 2) ?
			       0 :
			       (uint32_t)strtoul(version + 2, NULL, 10);
	if (python_minor < MINOR_FIRST || python_minor > MINOR_LAST ||
	    !PyObject_SetArenaAllocator)
		return "is not supported: --host=python needs CPython 3.11 to 3.14";
	if (module_symbol(&interpreter, "_Py_DecRefShared"))
		return "is a free-threaded build, which has no pymalloc: --host=python needs one with the GIL";
	if (module_symbol(&interpreter, "PyModule_Create2TraceRefs"))
		return "was built --with-trace-refs, which --host=python can't read";
	if (!stack_start())
		return "had no headers when heaptally was built: install them, and configure it with PYTHONS set to this interpreter";
	return NULL;
}

static void passed(void)
{
	life_poll();
	blocks_beckon();
	types_keep_hurrying();
}

static int add_pymalloc(struct htally *tally, const struct htally_opts *opts)
{
	struct htally_space *space;
	int err = htally_space_add(tally, "pymalloc", 1, &space);

	if (!err)
		err = htally_space_sampled(tally, space,
					   HTALLY_SAMPLED_LIVE |
						   HTALLY_SAMPLED_ALLOCATED);
	if (!err)
		err = blocks_start(space, counting);
	if (!err)
		err = collect_start(tally, opts);
	if (err)
		return err;
	/* A census that is compiled out leaves all else working. */
	err = htally_census_enable(tally);
	if (err && err != -ENOTSUP)
		return err;
	arenas_start(space);
	return 0;
}

static void leave(void)
{
	blocks_leave();
	arenas_leave();
	malloc_leave();
}

static int finish_start(struct htally *tally, const struct htally_opts *opts,
			int err)
{
	if (!err)
		err = add_pymalloc(tally, opts);
	if (err)
		leave();
	return err;
}

static bool refuses(char *why, size_t size)
{
	const char *version = Py_GetVersion();
	const char *fault = study(version);

	if (fault)
		snprintf(
			why, size,
			"Python %.*s %s. Without --host, its calls to malloc are still counted.",
			(int)strcspn(version, " "), version, fault);
	return fault;
}

static int start(struct htally *tally, const struct htally_opts *opts)
{
	int err;

	life_start();
	malloc_passed = passed;
	err = finish_start(tally, opts, malloc_start(tally, opts));
	if (err)
		return err;
	pthread_atfork(NULL, NULL, stack_forked);
	arenas_hook();
	return 0;
}

static int rejoin(struct htally *tally, const struct htally_opts *opts)
{
	return finish_start(tally, opts, malloc_rejoin(tally, opts));
}

const struct preload_host preload_host = {
	/*
	 * Pins would see only malloc's heap; the census is for Python's. A script
	 * starts with a burst, which would spend a budget of 1% before its work.
	 */
	.defaults = MALLOC_DEFAULTS ",max-spaces=2,max-purposes=53,pins=off,"
				    "budget=3%,census=exit,gc-page-size=4K",
	.applies = applies,
	.refuses = refuses,
	.start = start,
	.leave = leave,
	.rejoin = rejoin,
	.origin = maps_origin,
	.wraps_malloc = true,
};

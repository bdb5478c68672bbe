// SPDX-License-Identifier: MIT
/*
 * The instance that is switched off. Its gate never opens, so every wait-free
 * path turns back where it would in a child that has no region of its own.
 */
#include "sampler/instance/instance.h"

static struct htally off;
static pthread_once_t once = PTHREAD_ONCE_INIT;

/* Not an initializer, which would put all of the struct in the host's file. */
static void set_up(void)
{
	static struct htally_gate_words shut;
	static struct htally_mailbox_words no_requests;
	static struct htally_entry any_name;
	static struct htally_name nameless;
	static struct htally_callback any_callback;

	off.region.off = true;
	off.region.gate = &shut.region;
	off.region.process = &htally_own_process;
	off.schedule.due = HTALLY_OFF;
	off.settings.words = &no_requests;
	off.callbacks.pool = &any_callback;
	off.counters.region = &off.region;
	off.names.counters = &off.counters;
	off.names.table = &nameless;
	off.names.entries = &any_name;
	any_name.counter.fast.gate = shut.cpus;
	any_name.counter.counters = &off.counters;
	any_name.owner = &off.names;
	any_name.unknown = &any_name;
}

struct htally *htally_off(void)
{
	pthread_once(&once, set_up);
	return &off;
}

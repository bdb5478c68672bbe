// SPDX-License-Identifier: MIT
/* What the preload base needs to know of this host. */
#include "hosts/boehm/boehm.h"

#include <errno.h>

static int start(struct htally *tally, const struct htally_opts *opts)
{
	int err;

	if (gc.missing) {
		preload_warn("this libgc lacks %s(); it may be older than 8.0",
			     gc.missing);
		return -ENOTSUP;
	}
	err = ledger_start(tally, opts);
	if (err)
		return err;
	/* A census that is compiled out leaves all else working. */
	err = htally_census_enable(tally);
	if (err && err != -ENOTSUP)
		return err;
	walk_start(tally);
	err = collect_start(tally);
	if (err)
		return err;
	runtime_watch(tally, LIBGC_PROOF, NULL);
	hooks_start();
	return 0;
}

const struct preload_host preload_host = {
	.defaults = "census=exit,budget=1%,gc-page-size=4K",
	.applies = libgc_find,
	.start = start,
	.stop = collect_at_exit,
};

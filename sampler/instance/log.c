// SPDX-License-Identifier: MIT
/* The log-file option, as a part of an instance. */
#include "sampler/instance/instance.h"

/*
 * With the address of a protected function, ld before 2.40 makes no shared
 * object.
 */
static void print_text(struct htally_text *out,
		       const struct htally_snapshot *snap)
{
	htally_print_text(out, snap);
}

static void print_mpl(struct htally_text *out,
		      const struct htally_snapshot *snap)
{
	htally_print_mpl(out, snap);
}

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	return htally_log_open(
		&tally->log, opts->log_file,
		tally->record.automatic ? "" : opts->record,
		opts->log_format == HTALLY_LOG_TEXT ? print_text : print_mpl,
		error);
}

static void close_log(struct htally *tally)
{
	htally_log_close(&tally->log);
}

const struct htally_part htally_log_part = {
	.set_up = set_up,
	.fork_child = close_log,
	.tear_down = close_log,
};

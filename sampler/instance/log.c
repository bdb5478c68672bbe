// SPDX-License-Identifier: MIT
/* The log-file option, as a part of an instance. */
#include "sampler/instance/instance.h"

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	return htally_log_open(&tally->log, opts->log_file,
			       tally->record.automatic ? "" : opts->record,
			       opts->log_format == HTALLY_LOG_TEXT ?
				       htally_printer_text() :
				       htally_printer_mpl(),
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

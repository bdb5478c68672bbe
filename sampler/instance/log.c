// SPDX-License-Identifier: MIT
/* The log-file option, as a part of an instance, and the worker that it names. */
#include "sampler/instance/instance.h"

static htally_printer_fn *printer_for(enum htally_log_format format)
{
	if (format == HTALLY_LOG_MPL_RECORD)
		return htally_printer_mpl_record();
	return format == HTALLY_LOG_TEXT ? htally_printer_text() :
					   htally_printer_mpl();
}

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	tally->log.reopens = opts->keep_descriptors == HTALLY_SWITCH_OFF;
	return htally_log_open(&tally->log, opts->log_file,
			       tally->record.automatic ? "" : opts->record,
			       printer_for(opts->log_format), error);
}

void htally_set_worker(struct htally *tally, int worker)
{
	if (htally_region_writable(&tally->region))
		htally_stats_set(&tally->stats, HTALLY_STAT_WORKER,
				 (uint64_t)worker);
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

// SPDX-License-Identifier: MIT
/* The recording, as a part of an instance. */
#include <unistd.h>

#include "sampler/instance/instance.h"

static __cold int plan(struct htally *tally, const struct htally_opts *opts,
		       const struct htally_error *error)
{
	/* Without a file too, for htally_recording_capture(). */
	htally_host_plan(&tally->region);
	if (*opts->record)
		htally_timeline_plan(&tally->timeline, &tally->region,
				     opts->timeline, tally->names.capacity);
	return htally_record_create(&tally->record, opts->record,
				    tally->region.size, error);
}

static __cold int set_up(struct htally *tally, const struct htally_opts *opts,
			 const struct htally_error *error)
{
	int ret;

	htally_timeline_init(&tally->timeline, &tally->region);
	htally_host_init(&tally->region, opts, tally->clock.origin,
			 htally_uses_rseq(tally));
	ret = htally_record_publish(&tally->record, &tally->region, error);
	/* The mapping holds the lock from now on. */
	if (opts->keep_descriptors == HTALLY_SWITCH_OFF)
		htally_fd_close(&tally->record.file);
	return ret;
}

static __cold void fork_child(struct htally *tally)
{
	htally_record_close(&tally->record);
	if (!htally_region_writable(&tally->region))
		return;
	htally_timeline_fork_child(&tally->timeline, &tally->region);
	htally_host_fork_child(&tally->region);
}

__cold void htally_finish(struct htally *tally)
{
	const struct htally_host_section *host;

	if (!htally_record_path(&tally->record) ||
	    !htally_region_writable(&tally->region))
		return;
	/* A child that bypassed the fork handlers, where no page is wiped. */
	if (tally->record.maker != getpid())
		return;
	host = htally_region_section(&tally->region, HTALLY_SECTION_HOST);
	/* At exit, an injected clock's state may be gone. And it ends only once. */
	if (!tally->clock.injected && !load_relaxed(&host->exited))
		htally_stats_raise(&tally->stats, HTALLY_STAT_TIME_NS,
				   htally_clock_now(&tally->clock));
	htally_record_finish(&tally->record, &tally->region);
}

static __cold void tear_down(struct htally *tally)
{
	htally_finish(tally);
	htally_record_close(&tally->record);
}

const struct htally_part htally_recording_part = {
	.plan = plan,
	.set_up = set_up,
	.fork_child = fork_child,
	.tear_down = tear_down,
};

const char *htally_recording_path(const struct htally *tally)
{
	return htally_record_path(&tally->record);
}

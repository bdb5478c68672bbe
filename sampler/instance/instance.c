// SPDX-License-Identifier: MIT
/* Setting an instance up and taking it down. */
#include "config.h"

#include "sampler/instance/instance.h"

#include <errno.h>

#include "lib/vm.h"
#include "purposes/cpu.h"
#include "sampler/instance/options.h"

#define FEWEST_LOCALS 16
/* Enough for the small tables, by default. */
#define POOL_BYTES (128 << 10)
#define POOL_BYTES_WITH_PROFILE (512 << 10)

static uint32_t locals_for(const struct htally_opts *opts, uint32_t cpus)
{
	if (opts->max_locals)
		return opts->max_locals == HTALLY_OFF ? 0 : opts->max_locals;
	return MIN_OF(MAX_OF(2 * cpus, FEWEST_LOCALS), HTALLY_LOCALS_MAX);
}

static void plan_core(struct htally *tally, const struct htally_opts *opts)
{
	const uint32_t cpus =
		opts->max_cpus ? opts->max_cpus : htally_cpu_possible();
	struct htally_names *names = &tally->names;

	names->room[HTALLY_ROW_MAPPED] = opts->max_spaces;
	names->room[HTALLY_ROW_SOURCE] = opts->max_sources;
	names->room[HTALLY_ROW_PURPOSE] = opts->max_purposes;
	names->room[HTALLY_ROW_GAUGE] = opts->max_gauges;
	htally_names_plan(names, &tally->region);
	tally->counters.locals = locals_for(opts, cpus);
	htally_counters_plan(&tally->counters, &tally->region, names->capacity,
			     cpus, opts->rseq != HTALLY_SWITCH_OFF);
	htally_stats_plan(&tally->region, names->capacity);
	htally_ring_plan(&tally->ring, &tally->region, opts->history,
			 names->capacity);
	htally_mailbox_plan(&tally->region);
}

static size_t scratch_size(const struct htally *tally)
{
	return htally_snapshot_data_size(tally->names.capacity);
}

static int set_up_core(struct htally *tally, const struct htally_opts *opts)
{
	htally_region_write_header(&tally->region);
	tally->scratch.data = htally_vm_table(scratch_size(tally));
	if (!tally->scratch.data || htally_counters_init(&tally->counters) ||
	    htally_names_init(&tally->names, &tally->counters) ||
	    htally_ring_init(&tally->ring, &tally->region) ||
	    htally_callbacks_init(&tally->callbacks, opts->max_callbacks,
				  &tally->token, tally->region.process))
		return -ENOMEM;
	htally_stats_init(&tally->stats, &tally->names, &tally->peaks);
	htally_mailbox_init(&tally->settings, &tally->region,
			    HTALLY_MAILBOX_SETTINGS);
	tally->rcu = opts->rcu;
	htally_clock_init(&tally->clock, opts->clock, opts->clock_arg);
	htally_period_start(&tally->schedule.period, opts->interval_ns, 0);
	tally->schedule.first_interval = opts->first_interval_ns;
	htally_period_hasten(&tally->schedule.period, opts->first_interval_ns,
			     0);
	tally->schedule.due = tally->schedule.period.deadline;
	htally_set_sample_bytes(tally, HTALLY_STREAM_ALL, opts->sample_bytes);
	htally_set_sample_bytes(tally, HTALLY_STREAM_OUTLINE,
				opts->outline_bytes);
	return 0;
}

static int set_up(struct htally *tally, const struct htally_opts *opts,
		  const struct htally_error *error)
{
	int ret;

	if (!htally_cpu_can_count())
		return htally_fail(
			error, -ENOTSUP,
			"libc has no rseq area, as in a static program's plug-in");
	ret = htally_fork_install();
	if (ret)
		return htally_fail_errno(error, ret, "can't add fork handlers");
	plan_core(tally, opts);
	ret = htally_parts_plan(tally, opts, error);
	if (ret)
		return ret;
	ret = htally_region_map(&tally->region,
				htally_record_fd(&tally->record));
	if (!ret) {
		ret = htally_parts_mapped(tally, opts, error);
		if (ret)
			return ret;
		htally_vm_pool_open(&tally->pool,
				    tally->profile.kept ?
					    POOL_BYTES_WITH_PROFILE :
					    POOL_BYTES);
		ret = set_up_core(tally, opts);
	}
	if (ret)
		return htally_fail_errno(error, ret, "can't map %zu bytes",
					 tally->region.size);
	ret = htally_parts_set_up(tally, opts, error);
	if (!ret)
		htally_fork_enlist(tally);
	return ret;
}

static int create(const struct htally_opts *opts, struct htally **out,
		  const struct htally_error *error)
{
	struct htally *tally = htally_vm_map(sizeof(*tally));
	int ret;

	if (!tally)
		return htally_fail(error, -ENOMEM, "out of memory");
	tally->region.process = &htally_own_process;
	ret = set_up(tally, opts, error);
	htally_vm_pool_close(&tally->pool);
	if (ret)
		htally_destroy(tally);
	else
		*out = tally;
	return ret;
}

__cold int htally_new_explain(const struct htally_opts *opts,
			      struct htally **out, char *err, size_t err_size)
{
	const struct htally_error error = { err, err_size };
	struct htally_opts *resolved;
	int ret, cancel;

	if (!out)
		return htally_fail(&error, -EINVAL, "out is NULL");
	/* Too large for a small stack, and the host may be malloc itself. */
	resolved = htally_vm_map(sizeof(*resolved));
	if (!resolved)
		return htally_fail(&error, -ENOMEM, "out of memory");
	ret = htally_opts_resolve(opts, resolved, &error);
	/* A cancelled thread would leave half an instance behind. */
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	if (!ret)
		ret = create(resolved, out, &error);
	pthread_setcancelstate(cancel, NULL);
	htally_vm_unmap(resolved, sizeof(*resolved));
	return ret;
}

int htally_new(const struct htally_opts *opts, struct htally **out)
{
	return htally_new_explain(opts, out, NULL, 0);
}

/* Each step accepts what was never set up. */
__cold void htally_destroy(struct htally *tally)
{
	int cancel;

	if (!tally || tally->region.off)
		return;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	htally_fork_delist(tally);
	htally_parts_tear_down(tally);
	htally_callbacks_exit(&tally->callbacks);
	htally_ring_exit(&tally->ring);
	htally_names_exit(&tally->names);
	htally_counters_exit(&tally->counters);
	htally_vm_unmap(tally->scratch.data, scratch_size(tally));
	htally_vm_unmap(tally->pool.base, tally->pool.size);
	htally_region_unmap(&tally->region);
	htally_vm_unmap(tally, sizeof(*tally));
	pthread_setcancelstate(cancel, NULL);
}

int htally_space_add(struct htally *tally, const char *name, size_t unit_bytes,
		     struct htally_space **out)
{
	if (!tally)
		return -EINVAL;
	return htally_names_add_space(&tally->names, name, unit_bytes, out);
}

int htally_gauge_add(struct htally *tally, const char *name,
		     struct htally_gauge **out)
{
	return tally ? htally_names_add_gauge(&tally->names, name, out) :
		       -EINVAL;
}

bool htally_uses_rseq(const struct htally *tally)
{
	return tally->counters.rseq_offset;
}

const char *htally_version(void)
{
	return PACKAGE_VERSION;
}

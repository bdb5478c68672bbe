// SPDX-License-Identifier: MIT
#include "sampler/instance/parts.h"

#include "sampler/instance/instance.h"

/* Not hidden: gold would then resolve an absent one to the module's base. */
extern const struct htally_part htally_strings_part __attribute__((weak));
extern const struct htally_part htally_alloc_part __attribute__((weak));
extern const struct htally_part htally_census_part __attribute__((weak));
extern const struct htally_part htally_pins_part __attribute__((weak));
extern const struct htally_part htally_mappings_part __attribute__((weak));
extern const struct htally_part htally_room_part __attribute__((weak));

/*
 * In the order of set-up; NULL where a part is not linked. The others are
 * always there, since an option alone can ask for them. The recording is last:
 * its file needs the size of every section, and takes its name once they are
 * all set up.
 */
static const struct htally_part *const parts[] = {
	&htally_events_part, &htally_strings_part, &htally_alloc_part,
	&htally_census_part, &htally_pins_part,	   &htally_mappings_part,
	&htally_log_part,    &htally_room_part,	   &htally_recording_part,
};

__cold int htally_parts_plan(struct htally *tally,
			     const struct htally_opts *opts,
			     const struct htally_error *error)
{
	int ret = 0;

	tally->parts = parts;
	for (size_t i = 0; !ret && i < ARRAY_SIZE(parts); i++)
		if (parts[i] && parts[i]->plan)
			ret = parts[i]->plan(tally, opts, error);
	return ret;
}

__cold int htally_parts_mapped(struct htally *tally,
			       const struct htally_opts *opts,
			       const struct htally_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(parts); i++)
		if (parts[i] && parts[i]->mapped)
			ret = parts[i]->mapped(tally, opts, error);
	return ret;
}

__cold int htally_parts_set_up(struct htally *tally,
			       const struct htally_opts *opts,
			       const struct htally_error *error)
{
	int ret = 0;

	for (size_t i = 0; !ret && i < ARRAY_SIZE(parts); i++)
		if (parts[i] && parts[i]->set_up)
			ret = parts[i]->set_up(tally, opts, error);
	return ret;
}

__cold void htally_parts_fork_child(struct htally *tally)
{
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		if (parts[i] && parts[i]->fork_child)
			parts[i]->fork_child(tally);
}

/* By the instance's table: another copy of the archive may have made it. */
__cold void htally_parts_tear_down(struct htally *tally)
{
	for (size_t i = ARRAY_SIZE(parts); tally->parts && i--;)
		if (tally->parts[i] && tally->parts[i]->tear_down)
			tally->parts[i]->tear_down(tally);
}

// SPDX-License-Identifier: MIT
/* The exact counters say when the profile's peak is. */
#include <errno.h>

#include "tests/sampler/alloc/host.h"

#define SIZE 4000
#define OBJECTS 4096
#define LEVEL ((int64_t)SIZE * OBJECTS)

static void *objects[2 * OBJECTS];

static void fill(struct host *host, struct fake_clock *clock, int first,
		 int end, const char *type)
{
	for (int i = first; i < end; i++) {
		fake_clock_advance(clock, 1000);
		if (objects[i]) {
			htally_count_free(host->purpose, SIZE);
			htally_free_note(host->tally, objects[i]);
		}
		objects[i] = NULL;
		if (!type)
			continue;
		htally_count_alloc(host->purpose, SIZE);
		objects[i] =
			host_alloc(host, SIZE, htally_type(host->tally, type));
	}
}

static bool peak_is(const struct host *host, int64_t bytes)
{
	const int64_t peak = (int64_t)fixture_stat(
		host->tally, HTALLY_STAT_PROFILE_PEAK_BYTES);

	return peak <= bytes && peak >= bytes - bytes / 64;
}

static double at_peak(struct host *host, const char *type)
{
	return host_sum(host, type).bytes[HTALLY_VIEW_PEAK].value;
}

static void counters_find_the_peak(void)
{
	struct fake_clock clock = { 0 };
	struct host host;
	uint64_t top;

	host_start(&host, &clock, "sample-bytes=on");
	tap_require(!htally_space_sampled(host.tally, host.space,
					  HTALLY_SAMPLED_LIVE));
	for (int round = 0; round < 100; round++)
		fill(&host, &clock, 0, OBJECTS, "cache");
	tap_ok(peak_is(&host, LEVEL), "a level heap's peak is its level");

	/* The cache's estimate wanders by far more than this. */
	fill(&host, &clock, OBJECTS, OBJECTS + OBJECTS / 4, "spike");
	top = clock.now;
	fill(&host, &clock, OBJECTS, 2 * OBJECTS, NULL);
	for (int round = 0; round < 100; round++)
		fill(&host, &clock, 0, OBJECTS, "later");
	tap_ok(peak_is(&host, LEVEL + LEVEL / 4),
	       "a spike that no snapshot saw is the peak");
	tap_ok(top + 100000 -
			       fixture_stat(host.tally,
					    HTALLY_STAT_PROFILE_PEAK_NS) <
		       200000,
	       "at its time");
	tap_ok(at_peak(&host, "cache") > 0 && at_peak(&host, "later") == 0,
	       "with the holders of that time");

	htally_reset_peaks(host.tally);
	fill(&host, &clock, 0, OBJECTS, NULL);
	tap_ok(peak_is(&host, LEVEL), "a reset starts from the counters");
	tap_ok(at_peak(&host, "cache") == 0 && at_peak(&host, "later") > 0,
	       "and from the present holders");
	host_stop(&host);
}

static void hold(struct host *host, int count, const char *type)
{
	for (int i = 0; i < count; i++)
		objects[i] =
			host_alloc(host, SIZE, htally_type(host->tally, type));
}

static void let_go(struct host *host, int count)
{
	for (int i = 0; i < count; i++)
		htally_free_note(host->tally, objects[i]);
}

static void samples_overrule_what_is_mapped(void)
{
	struct host host;

	host_start(&host, NULL, "sample-bytes=64K");
	tap_require(!htally_space_sampled(host.tally, host.space,
					  HTALLY_SAMPLED_LIVE));
	hold(&host, OBJECTS, "first");
	tap_ok(htally_sampled_live(host.tally) > LEVEL * 3 / 4 &&
		       htally_sampled_live(host.tally) < LEVEL * 5 / 4,
	       "a host can read the samples' estimate");
	htally_mapped_set(host.space, LEVEL);
	htally_sample(host.tally, NULL);
	let_go(&host, OBJECTS);
	htally_mapped_set(host.space, 4 * LEVEL);
	htally_sample(host.tally, NULL);
	tap_ok(at_peak(&host, "first") > LEVEL * 0.75,
	       "mapping more for an empty heap is no peak");

	hold(&host, 2 * OBJECTS, "second");
	let_go(&host, 2 * OBJECTS);
	tap_ok(at_peak(&host, "second") > LEVEL * 1.5,
	       "and filling what was mapped already is one");

	htally_reset_peaks(host.tally);
	objects[0] =
		host_alloc(&host, 3 * LEVEL, htally_type(host.tally, "one"));
	htally_sample(host.tally, NULL);
	let_go(&host, 1);
	tap_ok(at_peak(&host, "one") == 3 * LEVEL, "even by a single block");
	host_stop(&host);
}

static void bad_arguments(void)
{
	struct host one, other;

	host_start(&one, NULL, "");
	host_start(&other, NULL, "profile=off");
	tap_eq(htally_space_sampled(one.tally, other.space,
				    HTALLY_SAMPLED_LIVE),
	       -EINVAL, "another instance's space is refused");
	tap_eq(htally_space_sampled(one.tally, one.space, 0x80), -EINVAL,
	       "and an unknown flag");
	tap_eq(htally_space_sampled(other.tally, other.space,
				    HTALLY_SAMPLED_LIVE),
	       0, "with no profile it does nothing");
	host_stop(&one);
	host_stop(&other);
}

int main(void)
{
	counters_find_the_peak();
	samples_overrule_what_is_mapped();
	bad_arguments();
	return tap_done();
}

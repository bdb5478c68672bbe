// SPDX-License-Identifier: MIT
/*
 * Sites that are reused, against a model. Each kind of object has a type, a
 * stack and a size of its own, so sums under the wrong stack show.
 */
#include "tests/stats/profile/scene.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "export/read/profile.h"
#include "tests/lib/child.h"
#include "tests/sampler/alloc/host.h"

#define KINDS 200
#define OBJECTS 12
#define DEPTH_MAX 80
/* What a spare has room for. */
#define DEPTH_KEPT 64

static struct host host;
static struct fake_clock fake;
static char path[100];

static uint64_t size_of(uint32_t kind)
{
	return 1000 + kind;
}

static uint32_t depth_of(uint32_t kind)
{
	return 1 + kind * 7 % DEPTH_MAX;
}

static void walk(struct htally_walk *frames, void *kind)
{
	for (uint32_t i = 0; i < depth_of(*(uint32_t *)kind); i++)
		htally_walk_frame(frames, "f", "", 100 * *(uint32_t *)kind + i);
}

/* Each call is as a thread of its own, so that one may interrupt another. */
static void *allocate(uint32_t kind)
{
	void *address = (void *)(host.next += 16);
	struct htally_thread thread;
	char name[16];

	snprintf(name, sizeof(name), "%u", kind);
	htally_thread_init_bare(&thread, host.tally);
	htally_thread_set_walker(&thread, walk, &kind);
	htally_alloc_note(&thread, address, size_of(kind), NULL,
			  htally_type(host.tally, name));
	return address;
}

static void churn(uint32_t kind)
{
	htally_free_note(host.tally, allocate(kind));
}

/* An eighth of the sites are spares. Kinds that are dead fill the others. */
static void start(uint32_t spares)
{
	char options[200];

	unlink(path);
	snprintf(options, sizeof(options),
		 "sample-bytes=all,max-sites=%u,record=%s", 8 * spares, path);
	host_start(&host, &fake, options);
	for (uint32_t i = 0; i < 7 * spares; i++)
		churn(KINDS + i);
}

static uint32_t kind_of(const struct htally_site *site)
{
	return (uint32_t)strtoul(site->type, NULL, 10);
}

static bool stack_is_of(const struct htally_recording *recording,
			const struct htally_site *site, uint32_t kind)
{
	struct htally_frame frames[DEPTH_MAX];
	const size_t depth =
		htally_site_frames(recording, site, frames, DEPTH_MAX);

	for (size_t i = 0; i < depth; i++)
		if (frames[i].line != UINT64_C(100) * kind + i)
			return false;
	return site->cut ? depth == DEPTH_KEPT && depth < depth_of(kind) :
			   depth == depth_of(kind);
}

static uint64_t bytes_of(const struct htally_site *site, enum htally_view view)
{
	return (uint64_t)site->bytes[view].value;
}

/* Counts the sites, and the moments' holders, that have another's figures. */
static int mixed_up(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;
	int wrong = 0;

	for (size_t i = 0; i < profile->site_count; i++) {
		const struct htally_loaded_site *loaded = &profile->sites[i];
		const struct htally_site *site = &loaded->site;
		const uint64_t size = size_of(kind_of(site));

		if (site->overflow)
			continue;
		wrong += !stack_is_of(recording, site, kind_of(site)) ||
			 bytes_of(site, HTALLY_VIEW_ALLOCATED) !=
				 site->samples * size;
		for (size_t at = 0; at < profile->moment_count; at++) {
			const struct htally_moment *moment =
				profile->moments[at];
			const struct htally_moment_holder *holder =
				htally_moment_holders(moment);

			for (uint32_t n = moment->holders; n--; holder++)
				wrong += holder->site == loaded->number &&
					 holder->tag == loaded->tag &&
					 holder->bytes % (16 * size);
		}
	}
	return wrong;
}

static int mixed_up_now(void)
{
	struct htally_recording *recording = host_capture(&host);
	const int wrong = mixed_up(recording);

	htally_recording_close(recording);
	return wrong;
}

static uint64_t live_of(const char *type)
{
	const struct htally_site sum = host_sum(&host, type);

	return bytes_of(&sum, HTALLY_VIEW_LIVE);
}

struct model {
	struct {
		void *address;
		uint32_t kind;
	} objects[OBJECTS];
	uint64_t live[KINDS], peak[KINDS];
	uint64_t total, most;
	uint64_t samples, allocated, freed;
};

static void note_peak(struct model *model)
{
	model->most = model->total;
	memcpy(model->peak, model->live, sizeof(model->peak));
}

static void act(struct model *model, struct rng *rng)
{
	const uint64_t index = rng_below(rng, OBJECTS);
	void **address = &model->objects[index].address;
	uint32_t *kind = &model->objects[index].kind;

	fake_clock_advance(&fake, MSEC);
	if (!rng_below(rng, 100)) {
		htally_reset_peaks(host.tally);
		note_peak(model);
	} else if (!*address) {
		*kind = (uint32_t)rng_below(rng, rng_below(rng, 2) ? KINDS : 3);
		*address = allocate(*kind);
		model->samples++;
		model->allocated += size_of(*kind);
		model->live[*kind] += size_of(*kind);
		model->total += size_of(*kind);
		if (model->total > model->most)
			note_peak(model);
	} else if (!rng_below(rng, 4)) {
		void *to = (void *)(host.next += 16);

		htally_move_note(host.tally, *address, to);
		*address = to;
	} else {
		htally_free_note(host.tally, *address);
		*address = NULL;
		model->freed++;
		model->live[*kind] -= size_of(*kind);
		model->total -= size_of(*kind);
	}
}

struct faults {
	int lost, given_up, mixed;
};

static uint64_t freed_of(const struct htally_site *site)
{
	double freed = 0;

	for (int i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
		freed += site->lifetimes[i];
	return (uint64_t)freed;
}

static void compare(const struct model *model, struct faults *faults)
{
	struct htally_recording *recording = host_capture(&host);
	const struct htally_site all = sum_sites(recording, NULL);
	uint64_t live[KINDS] = { 0 }, peak[KINDS] = { 0 };
	const struct htally_site *site;

	faults->lost +=
		all.samples != model->samples ||
		freed_of(&all) != model->freed ||
		bytes_of(&all, HTALLY_VIEW_ALLOCATED) != model->allocated ||
		bytes_of(&all, HTALLY_VIEW_LIVE) != model->total ||
		bytes_of(&all, HTALLY_VIEW_PEAK) != model->most;
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		if (site->overflow || kind_of(site) >= KINDS)
			continue;
		live[kind_of(site)] += bytes_of(site, HTALLY_VIEW_LIVE);
		peak[kind_of(site)] += bytes_of(site, HTALLY_VIEW_PEAK);
	}
	faults->given_up += memcmp(live, model->live, sizeof(live)) != 0 ||
			    memcmp(peak, model->peak, sizeof(peak)) != 0;
	faults->mixed += mixed_up(recording);
	htally_recording_close(recording);
}

/* There are spares enough for what is live and what was at the peak. */
static void follows_the_model(void)
{
	static struct model model;
	struct faults faults = { 0 };
	struct rng rng = rng_new(1);
	struct htally_site dead;

	start(2 * OBJECTS);
	htally_reset_peaks(host.tally);
	dead = host_sum(&host, NULL);
	model.samples = model.freed = dead.samples;
	model.allocated = bytes_of(&dead, HTALLY_VIEW_ALLOCATED);
	/* Fewer steps than the first term may not use every spare up. */
	for (int i = 0; i < 400 + SCALED(3000); i++) {
		act(&model, &rng);
		compare(&model, &faults);
	}
	tap_ok(fixture_stat(host.tally, HTALLY_STAT_ALLOC_OVERFLOWS),
	       "spares were reused");
	tap_eq(faults.lost, 0, "all weight is conserved");
	tap_eq(faults.given_up, 0,
	       "whatever is live, or was at the peak, has a site");
	tap_eq(faults.mixed, 0, "no site has another's sums or stack");
	host_stop(&host);
}

static void *held;
static int seen_mixed;

static void hold_a_second(void)
{
	held = allocate(2);
}

static void hold_a_third(void)
{
	held = allocate(3);
}

static void peak_with_the_first(void)
{
	void *big = allocate(KINDS), *bigger = allocate(KINDS);

	churn(1);
	htally_free_note(host.tally, big);
	htally_free_note(host.tally, bigger);
}

static void read_meanwhile(void)
{
	seen_mixed = mixed_up_now();
}

/* The only spare has kind 1 and holds nothing. Then a sample is interrupted. */
static void *race(uint32_t kind, int pass, void (*meanwhile)(void))
{
	void *object;

	start(1);
	churn(1);
	intrude(HTALLY_DELAY_SPARE, pass, meanwhile);
	object = allocate(kind);
	tap_require(!passes_left);
	return object;
}

/* A reference that was lost or doubled would keep it from the next kind. */
static void check_it_is_free_again(void *object)
{
	htally_free_note(host.tally, object);
	htally_free_note(host.tally, held);
	htally_reset_peaks(host.tally);
	allocate(4);
	tap_ok(live_of("4") == size_of(4) && live_of(NULL) == size_of(4) &&
		       !mixed_up_now(),
	       "and the spare is free afterwards");
	host_stop(&host);
}

static void threads_meet_at_a_spare(void)
{
	void *object = race(1, 1, hold_a_second);

	tap_eq(live_of("2"), size_of(2),
	       "a finder stays out of a spare that has just changed hands");
	check_it_is_free_again(object);

	object = race(2, 1, hold_a_third);
	tap_ok(live_of("3") == size_of(3) && !live_of("2"),
	       "of two takers, one wins");
	check_it_is_free_again(object);

	object = race(2, 2, hold_a_third);
	tap_ok(live_of("2") == size_of(2) && !live_of("3"),
	       "a spare that is being rewritten is not taken");
	check_it_is_free_again(object);

	object = race(2, 1, peak_with_the_first);
	tap_eq(host_sum(&host, "1").bytes[HTALLY_VIEW_PEAK].value, size_of(1),
	       "nor one that saw a peak after it was picked");
	check_it_is_free_again(object);

	object = race(2, 2, read_meanwhile);
	tap_eq(seen_mixed, 0, "a reader in mid-rewrite mixes nothing up");
	check_it_is_free_again(object);
}

static void hand_over(void)
{
	htally_free_note(host.tally, held);
	held = allocate(2);
}

static void reader_is_overtaken(void)
{
	start(1);
	held = allocate(1);
	intrude(HTALLY_DELAY_SPARE, 1, hand_over);
	tap_eq(mixed_up_now(), 0, "nor does one that a rewrite overtakes");
	tap_require(!passes_left && live_of("2"));
	host_stop(&host);
}

static void moment_is_overtaken(void)
{
	start(1);
	held = allocate(1);
	fake_clock_advance(&fake, SEC);
	intrude(HTALLY_DELAY_SPARE, 1, hand_over);
	htally_sample(host.tally, NULL);
	tap_require(!passes_left && live_of("2"));
	tap_eq(mixed_up_now(), 0,
	       "a moment doesn't blame a spare's next owner for the last");
	host_stop(&host);
}

static int child_has_a_spare(void *arg)
{
	(void)arg;
	for (uint32_t kind = 10; kind < 17; kind++)
		churn(kind);
	allocate(2);
	return live_of("2") != size_of(2);
}

static void child_starts_afresh(void)
{
	start(1);
	allocate(1);
	tap_ok(!child_run(child_has_a_spare, NULL),
	       "a child can use the spare that its parent holds");
	tap_ok(live_of("1") == size_of(1) && !live_of("2"),
	       "and leaves the parent's alone");
	host_stop(&host);
}

int main(void)
{
	char folder[] = "/tmp/heaptally-spares.XXXXXX";

	tap_require(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/host.htr", folder);
	htally_delay_hook = hook;
	follows_the_model();
	threads_meet_at_a_spare();
	reader_is_overtaken();
	moment_is_overtaken();
	child_starts_afresh();
	unlink(path);
	rmdir(folder);
	return tap_done();
}

// SPDX-License-Identifier: MIT
/* The heap profile against a plain model, and at each of its limits. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/threads.h"
#include "tests/sampler/alloc/host.h"

#define TYPES 5
#define CELLS 6000

static const char *const names[TYPES] = { "a", "b", "c", "d", "e" };

/* Object n is at address_of(n). */
struct object {
	uint64_t size; /* 0 for none */
	uint64_t born;
	int type;
	int goes_to; /* in a sweep; -1 if it dies */
};

struct model {
	struct host host;
	struct fake_clock clock;
	struct object objects[CELLS];
	struct htally_site sites[TYPES];
	uint64_t live, peak;
	int asked;
};

static void *address_of(int cell)
{
	return (void *)(((uintptr_t)cell + 1) * 4096);
}

static void model_free(struct model *model, struct object *object)
{
	struct htally_site *site = &model->sites[object->type];
	int rank = 0;

	if (!object->size)
		return;
	for (uint64_t age = (model->clock.now - object->born) / 10000;
	     age && rank < 7; age /= 10)
		rank++;
	site->lifetimes[rank]++;
	site->bytes[HTALLY_VIEW_LIVE].value -= (double)object->size;
	site->objects[HTALLY_VIEW_LIVE].value--;
	model->live -= object->size;
	object->size = 0;
}

static void model_peak(struct model *model)
{
	model->peak = model->live;
	for (struct htally_site *site = model->sites;
	     site < model->sites + TYPES; site++) {
		site->bytes[HTALLY_VIEW_PEAK] = site->bytes[HTALLY_VIEW_LIVE];
		site->objects[HTALLY_VIEW_PEAK] =
			site->objects[HTALLY_VIEW_LIVE];
	}
}

/* Onto a live object too, as when a host misses a free. */
static void allocate(struct model *model, int cell, int type, uint64_t size)
{
	model_free(model, &model->objects[cell]);
	model->objects[cell] =
		(struct object){ size, model->clock.now, type, 0 };
	for (int view = 0; view <= HTALLY_VIEW_ALLOCATED; view++) {
		model->sites[type].bytes[view].value += (double)size;
		model->sites[type].objects[view].value++;
	}
	model->sites[type].samples++;
	model->live += size;
	if (model->live > model->peak)
		model_peak(model);
	htally_alloc_note(&model->host.thread, address_of(cell), size, NULL,
			  htally_type(model->host.tally, names[type]));
}

static void *survivor(void *address, void *arg)
{
	struct model *model = arg;
	const int to = model->objects[(uintptr_t)address / 4096 - 1].goes_to;

	model->asked++;
	return to < 0 ? NULL : address_of(to);
}

/* All move at once, most of them to where another has been. */
static bool sweep(struct model *model, struct rng *rng)
{
	static struct object after[CELLS];
	const int shift = (int)rng_below(rng, 3);
	int live = 0;

	memset(after, 0, sizeof(after));
	for (int i = 0; i < CELLS; i++) {
		struct object *object = &model->objects[i];

		live += object->size != 0;
		object->goes_to = rng_below(rng, 4) ? (i + shift) % CELLS : -1;
		if (object->goes_to < 0)
			model_free(model, object);
		else
			after[object->goes_to] = *object;
	}
	model->asked = 0;
	htally_sweep_samples(model->host.tally, survivor, model);
	memcpy(model->objects, after, sizeof(after));
	return model->asked == live;
}

static bool move(struct model *model, int from, int to)
{
	const struct object object = model->objects[from];

	model->objects[from].size = 0;
	if (object.size) {
		model_free(model, &model->objects[to]);
		model->objects[to] = object;
	}
	return htally_move_note(model->host.tally, address_of(from),
				address_of(to)) == (object.size != 0);
}

static bool agrees(struct model *model)
{
	struct htally_recording *recording = host_capture(&model->host);
	const struct htally_snapshot *now = htally_recording_current(recording);
	bool same = htally_snapshot_stat(now, HTALLY_STAT_PROFILE_LIVE_BYTES) ==
			    model->live &&
		    htally_snapshot_stat(now, HTALLY_STAT_PROFILE_PEAK_BYTES) ==
			    model->peak;

	for (int type = 0; type < TYPES; type++) {
		const struct htally_site got =
			sum_sites(recording, names[type]);
		const struct htally_site *want = &model->sites[type];

		same &= got.samples == want->samples;
		for (int i = 0; i < HTALLY_VIEWS; i++)
			same &= got.bytes[i].value == want->bytes[i].value &&
				got.objects[i].value ==
					want->objects[i].value &&
				got.bytes[i].variance == 0;
		for (int i = 0; i < HTALLY_LIFETIME_CLASSES; i++)
			same &= got.lifetimes[i] == want->lifetimes[i];
	}
	htally_recording_close(recording);
	return same;
}

static bool step(struct model *model, struct rng *rng)
{
	const int cell = (int)rng_below(rng, CELLS);
	const uint64_t choice = rng_below(rng, 10000);

	fake_clock_advance(&model->clock, UINT64_C(1) << rng_below(rng, 25));
	if (choice < 5500) {
		allocate(model, cell, (int)rng_below(rng, TYPES),
			 1 + rng_below(rng, 4096));
	} else if (choice < 9000) {
		model_free(model, &model->objects[cell]);
		htally_free_note(model->host.tally, address_of(cell));
	} else if (choice < 9990) {
		return move(model, cell, (int)rng_below(rng, CELLS));
	} else if (choice < 9994) {
		return sweep(model, rng);
	} else if (choice < 9995) {
		htally_reset_peaks(model->host.tally);
		model_peak(model);
	} else {
		return agrees(model);
	}
	return true;
}

static void follows_a_model(void)
{
	static struct model model;
	struct rng rng = rng_new(2);
	bool same = true;

	host_start(&model.host, &model.clock, "sample-bytes=all,max-live=6000");
	for (int i = 0; same && i < SCALED(200000); i++)
		same = step(&model, &rng);
	tap_ok(same && agrees(&model),
	       "every view and lifetime follows a model of frees and moves");
	host_stop(&model.host);
}

static void *dead(void *address, void *arg)
{
	(void)address, (void)arg;
	return NULL;
}

static void live_is_an_estimate_that_ends_at_nothing(void)
{
	struct htally_site sum;
	struct host host;

	host_start(&host, NULL, "sample-bytes=4K");
	for (int i = 0; i < 400000; i++) {
		void *address = host_alloc(&host, 100, 0);

		if (i % 4)
			htally_free_note(host.tally, address);
	}
	check_near(host_sum(&host, NULL).bytes[HTALLY_VIEW_LIVE], 1e7, "live");
	htally_sweep_samples(host.tally, dead, NULL);
	sum = host_sum(&host, NULL);
	tap_ok(sum.bytes[HTALLY_VIEW_LIVE].value == 0 &&
		       sum.bytes[HTALLY_VIEW_LIVE].variance == 0 &&
		       sum.objects[HTALLY_VIEW_LIVE].value == 0,
	       "freeing everything leaves exactly nothing");
	check_near(sum.bytes[HTALLY_VIEW_PEAK], 1e7, "at the peak");
	host_stop(&host);
}

static void max_live_is_kept_and_shown(int max)
{
	struct htally_site sum;
	struct host host;
	char options[64];

	snprintf(options, sizeof(options), "sample-bytes=all,max-live=%d", max);
	host_start(&host, NULL, options);
	for (int i = 0; i < max + 50; i++)
		host_alloc(&host, 16, 0);
	sum = host_sum(&host, NULL);
	tap_ok(sum.objects[HTALLY_VIEW_LIVE].value == max &&
		       sum.objects[HTALLY_VIEW_ALLOCATED].value == max + 50,
	       "max-live=%d follows just that many", max);
	tap_eq(fixture_stat(host.tally, HTALLY_STAT_ALLOC_UNTRACKED_BYTES), 800,
	       "and counts the rest");
	host_stop(&host);
}

static void full_tables_keep_the_weight(void)
{
	struct htally_recording *recording;
	const struct htally_site *site;
	double overflow = 0;
	struct host host;
	size_t sites = 0;
	char name[16];

	host_start(&host, NULL, "sample-bytes=all,max-sites=10");
	for (int i = 0; i < 100; i++) {
		snprintf(name, sizeof(name), "type %d", i);
		host_alloc(&host, 64, htally_type(host.tally, name));
	}
	recording = host_capture(&host);
	for (; (site = htally_recording_site(recording, sites)); sites++)
		if (site->overflow && !strcmp(site->purpose, "objects") &&
		    !strcmp(site->space, "heap"))
			overflow += site->bytes[HTALLY_VIEW_LIVE].value;
	tap_ok(sites == 11 && overflow == 90 * 64,
	       "past max-sites, a purpose's overflow site has the rest");
	tap_eq(fixture_stat(host.tally, HTALLY_STAT_ALLOC_OVERFLOWS), 90,
	       "and snapshots say so");
	htally_recording_close(recording);
	host_stop(&host);
}

static void a_spike_between_periods_shows(void)
{
	struct host host;

	host_start(&host, NULL, "sample-bytes=on");
	htally_sample(host.tally, NULL);
	for (int i = 0; i < 100 << 10; i++) {
		htally_count_alloc(host.purpose, 1024);
		host_alloc(&host, 1024, 0);
	}
	htally_count_free(host.purpose, 100 << 20);
	tap_ok(fixture_row(host.tally, host.purpose).peak > 92 << 20,
	       "a spike of 100 MiB between two periods raises the peak");
	host_stop(&host);
}

static int child_has_its_own_profile(void *arg)
{
	struct host *host = arg;
	const bool inherited =
		htally_move_note(host->tally, (void *)0x10000, NULL);

	host_alloc(host, 7, htally_type(host->tally, "old"));
	return inherited ||
	       host_sum(host, NULL).bytes[HTALLY_VIEW_LIVE].value != 7 ||
	       host_sum(host, "old").samples != 1 ||
	       fixture_stat(host->tally, HTALLY_STAT_PROFILE_PEAK_BYTES) != 7;
}

static void fork_parts_the_profiles(const char *record)
{
	struct host host;
	char options[200];

	snprintf(options, sizeof(options), "sample-bytes=all%s%s",
		 *record ? ",record=" : "", record);
	host_start(&host, NULL, options);
	host_alloc(&host, 1000, htally_type(host.tally, "old"));
	tap_eq(child_run(child_has_its_own_profile, &host), 0,
	       "a child starts an empty profile, with the types (%s)",
	       *record ? "recorded" : "anonymous");
	tap_ok(host_sum(&host, NULL).bytes[HTALLY_VIEW_LIVE].value == 1000,
	       "and leaves its parent's alone");
	host_stop(&host);
}

static int leak_and_die(void *path)
{
	struct host host;
	char options[200];

	snprintf(options, sizeof(options), "sample-bytes=all,record=%s",
		 (char *)path);
	host_start(&host, NULL, options);
	for (int i = 0; i < 1000; i++)
		host_alloc(&host, 48, htally_type(host.tally, "leak"));
	return raise(SIGKILL);
}

static void survives_a_kill(char *path)
{
	struct htally_recording *recording;

	tap_require(child_run(leak_and_die, path) == 128 + SIGKILL);
	tap_require(!htally_recording_open(path, HTALLY_LOAD_PROFILE,
					   &recording, NULL, 0));
	tap_ok(sum_sites(recording, "leak").bytes[HTALLY_VIEW_LIVE].value ==
		       48000,
	       "the live heap is there after SIGKILL");
	htally_recording_close(recording);
}

/* Each object is freed by whichever thread next comes to its cell. */
static void *cells[64];
static uint64_t next_address = 4096;

static void *hand_over(void *tally)
{
	struct rng rng = rng_new(shared_add(&next_address, 16));
	struct htally_thread thread;

	htally_thread_init_bare(&thread, tally);
	for (int i = 0; i < SCALED(50000); i++) {
		void *address = (void *)shared_add(&next_address, 16);

		htally_alloc_note(&thread, address, 16, NULL,
				  htally_type(tally, names[i % TYPES]));
		htally_free_note(
			tally, __atomic_exchange_n(&cells[rng_below(&rng, 64)],
						   address, __ATOMIC_SEQ_CST));
	}
	return NULL;
}

static void threads_lose_nothing(void)
{
	struct htally_site sum;
	struct team team;
	struct host host;

	host_start(&host, NULL, "sample-bytes=all");
	team = team_start(4, hand_over, host.tally);
	team_join(&team);
	sum = host_sum(&host, NULL);
	tap_ok(sum.objects[HTALLY_VIEW_ALLOCATED].value == 4 * SCALED(50000) &&
		       sum.objects[HTALLY_VIEW_LIVE].value == 64,
	       "threads that free each other's objects lose none");
	host_stop(&host);
}

int main(void)
{
	char dir[] = "/tmp/heaptally-profile-XXXXXX";
	char path[64];

	tap_require(mkdtemp(dir));
	snprintf(path, sizeof(path), "%s/recording", dir);
	follows_a_model();
	live_is_an_estimate_that_ends_at_nothing();
	max_live_is_kept_and_shown(1);
	max_live_is_kept_and_shown(512);
	max_live_is_kept_and_shown(65536);
	full_tables_keep_the_weight();
	a_spike_between_periods_shows();
	fork_parts_the_profiles("");
	fork_parts_the_profiles(path);
	unlink(path);
	survives_a_kill(path);
	unlink(path);
	rmdir(dir);
	threads_lose_nothing();
	return tap_done();
}

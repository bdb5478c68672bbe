// SPDX-License-Identifier: MIT
/* The peak, moments and failures: under resets, switches, kills and scribbles. */
#include "tests/stats/profile/scene.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "export/read/profile.h"
#include "tests/sampler/alloc/host.h"

/* So large that it is sure to be sampled, and stands for just itself. */
#define SIZE (INT64_C(1) << 20)
#define OBJECTS 16

static struct host host;
static struct fake_clock fake;
static char path[100];
static void *objects[OBJECTS];
static int count;

static void start(const char *distance)
{
	char options[200];

	unlink(path);
	snprintf(options, sizeof(options),
		 "sample-bytes=%s,max-sites=8,record=%s", distance, path);
	host_start(&host, &fake, options);
	tap_require(!htally_space_sampled(host.tally, host.space,
					  HTALLY_SAMPLED_LIVE));
	count = 0;
}

static void resize_heap(int to)
{
	for (; count < to; count++) {
		fake_clock_advance(&fake, MSEC);
		htally_count_alloc(host.purpose, SIZE);
		objects[count] = host_alloc(&host, SIZE, 0);
	}
	while (count > to) {
		fake_clock_advance(&fake, MSEC);
		htally_count_free(host.purpose, SIZE);
		htally_free_note(host.tally, objects[--count]);
	}
}

static void check_peak(int64_t want, const char *name)
{
	const int64_t view =
		(int64_t)host_sum(&host, NULL).bytes[HTALLY_VIEW_PEAK].value;
	const int64_t figure = (int64_t)fixture_stat(
		host.tally, HTALLY_STAT_PROFILE_PEAK_BYTES);

	if (!tap_ok(view == want * SIZE && figure == want * SIZE, "%s", name))
		tap_diag("the view has %g objects, and the figure %g",
			 (double)view / SIZE, (double)figure / SIZE);
}

static void switch_to(uint64_t distance)
{
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, distance);
	htally_sample(host.tally, NULL);
}

static void peak_outlasts_switches(void)
{
	start("all");
	resize_heap(8);
	resize_heap(2);
	switch_to(1024);
	resize_heap(4);
	check_peak(8, "the peak outlasts a switch from sample-bytes=all");
	resize_heap(10);
	resize_heap(2);
	check_peak(10, "and a higher one replaces it");
	switch_to(HTALLY_SAMPLE_ALL);
	resize_heap(3);
	check_peak(10, "it outlasts a switch back");
	switch_to(HTALLY_OFF);
	check_peak(10, "and the end of sampling");
	host_stop(&host);
}

static int64_t counted_at_peak(void)
{
	struct htally_recording *recording = host_capture(&host);
	const struct htally_moment *peak = recording->profile->peak;
	const int64_t live =
		peak ? peak->live[fixture_row(host.tally, host.purpose).id] : 0;

	htally_recording_close(recording);
	return live;
}

static void fall_and_reset(void)
{
	resize_heap(2);
	htally_reset_peaks(host.tally);
}

/* Both slots for the peak are tried, by the parity of @top. */
static void reset_meets_a_look(int top, enum htally_delay_point point)
{
	start("1K");
	resize_heap(top);
	htally_count_alloc(host.purpose, SIZE);
	objects[count++] = NULL;
	intrude(point, 1, fall_and_reset);
	htally_sample(host.tally, NULL);
	tap_require(!passes_left);
	check_peak(2, "a reset during a look takes effect as that ends");
	tap_eq(counted_at_peak(), 2 * SIZE, "with the counters of that time");
	host_stop(&host);
}

static void reset_and_spike(void)
{
	fall_and_reset();
	resize_heap(5);
	resize_heap(1);
}

static void late_reset_keeps_a_newer_peak(void)
{
	start("all");
	resize_heap(8);
	fake_clock_advance(&fake, SEC);
	intrude(HTALLY_DELAY_MOMENT, 1, reset_and_spike);
	htally_sample(host.tally, NULL);
	tap_require(!passes_left);
	htally_sample(host.tally, NULL);
	check_peak(5, "a reset that is served late keeps the peak since");
	host_stop(&host);
}

/* Twice, since a look that finds a peak has the next one confirm it. */
static void look_meanwhile(void)
{
	htally_sample(host.tally, NULL);
	htally_sample(host.tally, NULL);
}

static void look_meets_a_reset(void)
{
	start("1K");
	resize_heap(8);
	resize_heap(2);
	intrude(HTALLY_DELAY_PEAK_RESET, 1, look_meanwhile);
	htally_reset_peaks(host.tally);
	tap_require(!passes_left);
	check_peak(2, "a look during a reset doesn't use the reset up");
	host_stop(&host);
}

static uint64_t costly_clock(void *now)
{
	return *(uint64_t *)now += 100000;
}

static void all_runs_up_no_debt(void)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	uint64_t now = 0;

	tap_require(!htally_opts_parse(
		&opts, "sample-bytes=all,unwind=off,seed=1", NULL, 0));
	opts.clock = costly_clock;
	opts.clock_arg = &now;
	host = (struct host){ .next = 0x10000 };
	tap_require(!htally_new(&opts, &host.tally));
	htally_thread_init_bare(&host.thread, host.tally);
	for (int i = 0; i < 1000; i++)
		htally_free_note(host.tally, host_alloc(&host, SIZE, 0));
	htally_set_sample_bytes(host.tally, HTALLY_STREAM_ALL, 1024);
	host_churn(&host, SIZE, 0, 4);
	tap_eq(fixture_stat(host.tally, HTALLY_STAT_ALLOC_SAMPLES), 1004,
	       "frees at sample-bytes=all don't thin the next distance");
	host_stop(&host);
}

/* Counts the moments whose holders are not the heap of their time. */
static int wrong_moments(const struct htally_loaded_profile *profile)
{
	int wrong = 0;

	for (size_t i = 0; i < profile->moment_count; i++) {
		const struct htally_moment *moment = profile->moments[i];
		const uint64_t truth = moment->time_ns / MSEC * SIZE;

		/* The first sample's look comes just before it. */
		wrong += moment->live[1] != (int64_t)truth ||
			 (moment->holders ?
				  htally_moment_holders(moment)->bytes !=
					  16 * truth :
				  truth != SIZE);
	}
	return wrong;
}

static void die(void)
{
	raise(SIGKILL);
}

static struct htally_recording *killed_at(int pass)
{
	struct htally_recording *recording;
	char err[200];
	int status;
	pid_t pid;

	fflush(stdout);
	pid = fork();
	if (!pid) {
		fake.now = 0;
		start("1K");
		intrude(HTALLY_DELAY_MOMENT, pass, die);
		resize_heap(OBJECTS);
		_exit(0);
	}
	tap_require(waitpid(pid, &status, 0) == pid && WIFSIGNALED(status));
	if (htally_recording_open(path, HTALLY_LOAD_ALL, &recording, err,
				  sizeof(err)))
		tap_bail("%s", err);
	return recording;
}

static void kill_loses_one_moment(void)
{
	int wrong = 0, lost = 0;

	for (int pass = 8; pass < 20; pass++) {
		struct htally_recording *recording = killed_at(pass);
		const struct htally_loaded_profile *profile =
			recording->profile;
		const struct htally_site all = sum_sites(recording, NULL);
		const int64_t live = (int64_t)all.bytes[HTALLY_VIEW_LIVE].value;

		wrong += wrong_moments(profile);
		lost += !profile->peak ||
			profile->peak->live[1] < live - SIZE ||
			!profile->moment_count ||
			profile->moments[profile->moment_count - 1]->live[1] !=
				live - SIZE;
		htally_recording_close(recording);
	}
	tap_eq(wrong, 0, "a killed host's moments are whole");
	tap_eq(lost, 0, "and lack only the one that was being written");
}

static void walk_to_line(struct htally_walk *frames, void *line)
{
	htally_walk_frame(frames, "f", "", *(uint32_t *)line);
}

static void fail_with(uint32_t size)
{
	const struct htally_allocation allocation = { .size = size };
	struct htally_thread thread;

	htally_thread_init_bare(&thread, host.tally);
	htally_thread_set_walker(&thread, walk_to_line, &size);
	htally_alloc_failed(&thread, &allocation);
}

/* Its size, and then its stack's line, as two digits. */
static uint64_t failure_at(const struct htally_recording *recording, size_t i)
{
	const struct htally_loaded_failure *failure =
		&recording->profile->failures[i];
	struct htally_frame frame = { 0 };

	htally_site_frames(recording, &failure->site.site, &frame, 1);
	return 10 * failure->size + frame.line;
}

static void fail_again(void)
{
	fail_with(4);
}

static void first_and_latest_failures_stay(void)
{
	struct htally_recording *recording;

	start("1K");
	for (uint32_t size = 1; size <= 3; size++)
		fail_with(size);
	recording = host_capture(&host);
	tap_ok(recording->profile->failed == 3 &&
		       failure_at(recording, 0) == 11 &&
		       failure_at(recording, 1) == 33,
	       "the first and the latest failure are kept");
	htally_recording_close(recording);
	intrude(HTALLY_DELAY_SPARE, 1, fail_again);
	recording = host_capture(&host);
	tap_eq(failure_at(recording, 1), 30,
	       "one that is replaced under a reader gets no other's stack");
	htally_recording_close(recording);
	host_stop(&host);
}

static void scribble(int fd, struct rng *rng)
{
	static const enum htally_section ids[] = {
		HTALLY_SECTION_COUNTERS, HTALLY_SECTION_STATS,
		HTALLY_SECTION_SITES,	 HTALLY_SECTION_ROUNDING,
		HTALLY_SECTION_MOMENTS,	 HTALLY_SECTION_FAILURES,
	};
	struct htally_region_header header;
	const struct htally_extent *section =
		&header.sections[ids[rng_below(rng, COUNT_OF(ids))]];
	uint64_t *words;

	tap_require(pread(fd, &header, sizeof(header), 0) == sizeof(header));
	words = malloc(section->size);
	tap_require(words);
	for (size_t i = 0; i < section->size / sizeof(*words); i++)
		words[i] = rng_next(rng);
	tap_require(pwrite(fd, words, section->size / 8 * 8,
			   (off_t)section->offset) > 0);
	free(words);
}

static void host_survives_scribbles(void)
{
	struct rng rng = rng_new(1);
	int fd, followed = 0;

	start("1K");
	fd = open(path, O_RDWR | O_CLOEXEC);
	tap_require(fd >= 0);
	for (int i = 0; i < 100; i++) {
		char name[16];

		scribble(fd, &rng);
		snprintf(name, sizeof(name), "%d", i);
		followed += htally_move_note(
			host.tally,
			host_alloc(&host, SIZE, htally_type(host.tally, name)),
			NULL);
		resize_heap((int)rng_below(&rng, OBJECTS));
		fail_with(1);
	}
	tap_eq(followed, 100, "a host goes on sampling in a scribbled file");
	close(fd);
	host_stop(&host);
}

int main(void)
{
	char folder[] = "/tmp/heaptally-moments.XXXXXX";

	tap_require(mkdtemp(folder));
	snprintf(path, sizeof(path), "%s/host.htr", folder);
	htally_delay_hook = hook;
	peak_outlasts_switches();
	reset_meets_a_look(7, HTALLY_DELAY_MOMENT);
	reset_meets_a_look(8, HTALLY_DELAY_MOMENT);
	reset_meets_a_look(8, HTALLY_DELAY_SITE_PEAK);
	late_reset_keeps_a_newer_peak();
	look_meets_a_reset();
	all_runs_up_no_debt();
	kill_loses_one_moment();
	first_and_latest_failures_stay();
	host_survives_scribbles();
	unlink(path);
	rmdir(folder);
	return tap_done();
}

// SPDX-License-Identifier: MIT
/* The census in the recording: kills, readers that race, and damage. */
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "lib/delay.h"
#include "sampler/instance/instance.h"
#include "tests/lib/rng.h"
#include "tests/sampler/census/common.h"

/* Sizes rise and fall, so that images move about in the file. */
static size_t pages_in(uint64_t number)
{
	return 1 + number * 7919 % 5000;
}

static void take_numbered(struct htally *tally, uint64_t number)
{
	tap_require(!take_census(tally, pages_in(number), 1 + number % 63));
}

/* The number of the census at @path; 0 for none, or -1 for a wrong one. */
static int64_t number_at(const char *path)
{
	struct htally_recording *recording = load(path);
	const struct htally_census *census = htally_recording_census(recording);
	int64_t number = census ? (int64_t)census->number : 0;

	if (census && !has_pages(census, pages_in(number), 1 + number % 63))
		number = -1;
	htally_recording_close(recording);
	return number;
}

static off_t size_of(const char *path)
{
	struct stat info;

	tap_require(!stat(path, &info));
	return info.st_size;
}

static void test_sizes(void)
{
	const char *path = scratch("sizes");
	struct htally *tally = host_recording(path, "census=every");
	const off_t bare = size_of(path);
	off_t one;

	tap_ok(bare <= RECORDING_MAX, "counters and no census yet: %jd bytes",
	       (intmax_t)bare);
	tap_require(!take_census(tally, 5000, 1));
	one = size_of(path) - bare;
	tap_ok(one < (off_t)5000 * 16,
	       "a page of two runs takes under 16 bytes");
	for (uint64_t number = 2; number <= 200; number++)
		take_numbered(tally, number);
	tap_ok(size_of(path) - bare <= 3 * (one + 2 * (off_t)PAGE),
	       "200 censuses take the room of three");
	htally_destroy(tally);
	tap_eq(number_at(path), 200, "the last outlives the host");
}

static void die_at_switch(enum htally_delay_point point)
{
	if (point == HTALLY_DELAY_CENSUS_STORE)
		raise(SIGKILL);
}

static uint64_t fatal_number;

static int die_storing(void *path)
{
	struct htally *tally = host_recording(path, "");

	for (uint64_t number = 1;; number++) {
		if (number == fatal_number)
			htally_delay_hook = die_at_switch;
		take_numbered(tally, number);
	}
	return 0;
}

static void test_kill_at_switch(void)
{
	const char *path = scratch("switch");
	int wrong = 0;

	for (fatal_number = 1; fatal_number <= 12; fatal_number++) {
		tap_require(child_run(die_storing, (void *)path) ==
			    128 + SIGKILL);
		wrong += number_at(path) != (int64_t)fatal_number - 1;
	}
	tap_eq(wrong, 0, "killed with a census written, the one before stands");
}

static void test_random_kills(void)
{
	const char *path = scratch("kills");
	struct rng rng = rng_new(0);
	int wrong = 0, torn = 0;

	fatal_number = 0;
	for (int round = 0; round < 25; round++) {
		int64_t seen = 0, number;
		pid_t pid;

		unlink(path);
		pid = fork();
		tap_require(pid >= 0);
		if (!pid) {
			alarm(60);
			_exit(die_storing((void *)path));
		}
		while (access(path, F_OK))
			sleep_us(200);
		for (int reads = 0; reads < 10 || !seen; reads++) {
			number = number_at(path);
			torn += number < seen;
			seen = number;
		}
		sleep_us((long)rng_below(&rng, 2000));
		kill(pid, SIGKILL);
		child_wait(pid);
		wrong += number_at(path) < MAX_OF(seen, 1);
	}
	tap_eq(torn, 0,
	       "a reader beside the host gets whole censuses, in order");
	tap_eq(wrong, 0, "a kill at any moment leaves a whole one");
}

static struct htally *overtaker;
static uint64_t taken, take_until;

/* Two more, so that the image that the reader found is written over. */
static void overtake(enum htally_delay_point point)
{
	if (point != HTALLY_DELAY_CENSUS_READ || taken >= take_until)
		return;
	take_numbered(overtaker, ++taken);
	take_numbered(overtaker, ++taken);
}

static void test_lapped_reader(void)
{
	const char *path = scratch("lapped");
	struct htally_recording *recording;

	overtaker = host_recording(path, "");
	take_numbered(overtaker, ++taken);
	take_until = 7;
	htally_delay_hook = overtake;
	tap_eq(number_at(path), 7, "a lapped reader starts again");
	take_until = UINT64_MAX;
	tap_eq(htally_recording_open(path, HTALLY_LOAD_CENSUS, &recording, NULL,
				     0),
	       -EAGAIN, "but not for ever");
	htally_delay_hook = NULL;
	htally_destroy(overtaker);
}

static int outgrow_limit(void *path)
{
	struct htally *tally = host_recording(path, "");
	struct rlimit limit;

	take_numbered(tally, 1);
	limit.rlim_cur = limit.rlim_max = (rlim_t)size_of(path) + PAGE;
	tap_require(!setrlimit(RLIMIT_FSIZE, &limit));
	return take_census(tally, 5000, 1) != -EFBIG ||
	       fixture_stat(tally, HTALLY_STAT_CENSUS_ERRORS) != 1;
}

static int lose_descriptor(void *path)
{
	struct htally *tally = host_recording(path, "");
	const char *other = scratch("other");
	const int fd = open(other, O_WRONLY | O_CREAT, 0600);

	tap_require(dup2(fd, htally_record_fd(&tally->record)) >= 0);
	take_numbered(tally, 1);
	if (number_at(path) != 1)
		return 1;
	tap_require(!rename(other, path));
	return take_census(tally, 1, 1) != -ESTALE || size_of(path) ? 2 : 0;
}

static void test_trouble(void)
{
	const char *path = scratch("trouble");

	tap_eq(child_run(outgrow_limit, (void *)path), 0,
	       "a file that can't grow is an error, and no signal");
	tap_eq(number_at(path), 1, "and keeps the census before");
	tap_eq(child_run(lose_descriptor, (void *)path), 0,
	       "a reused descriptor or name is never written to");
}

/* Whatever loads must keep the header's promises. */
static bool is_sound(const struct htally_census *census)
{
	const struct htally_census_page *page;

	for (size_t i = 0; (page = htally_census_page_at(census, i)); i++) {
		uint64_t slots = 0;

		for (uint32_t run = 0; run < page->run_count; run++) {
			type_name(census, page->runs[run].type);
			slots += page->runs[run].count;
		}
		if (slots != page->slots || page->live_slots > slots ||
		    !page->size || slots * page->object_size > page->size)
			return false;
	}
	return true;
}

/* Returns the error, or 1 for a census that is not sound. */
static int try_load(const char *path, char *err, size_t err_size)
{
	struct htally_recording *recording;
	const struct htally_census *census;
	int ret = htally_recording_open(path, HTALLY_LOAD_CENSUS, &recording,
					err, err_size);

	if (ret)
		return ret;
	census = htally_recording_census(recording);
	ret = census && !is_sound(census);
	htally_recording_close(recording);
	return ret;
}

static void damage_each_byte(const char *path, int fd, off_t from, size_t size,
			     const char *what)
{
	static const unsigned char flips[] = { 0x01, 0x80, 0xff };
	int refused = 0, wrong = 0;

	for (size_t i = 0; i < size * sizeof(flips); i++) {
		const off_t at = from + (off_t)(i / sizeof(flips));
		unsigned char byte, bad;
		int ret;

		tap_require(pread(fd, &byte, 1, at) == 1);
		bad = byte ^ flips[i % sizeof(flips)];
		tap_require(pwrite(fd, &bad, 1, at) == 1);
		ret = try_load(path, NULL, 0);
		refused += ret == -EBADMSG;
		wrong += ret && ret != -EBADMSG;
		tap_require(pwrite(fd, &byte, 1, at) == 1);
	}
	tap_ok(refused && !wrong,
	       "damage to %s is refused (%d times), or sound", what, refused);
}

static void test_damage(void)
{
	const char *path = scratch("damage");
	struct htally *tally = host_recording(path, "census-space=96");
	const struct htally_extent section =
		tally->region.sections[HTALLY_SECTION_CENSUS];
	const off_t start = size_of(path);
	const int fd = open(path, O_RDWR);
	struct htally_recording *recording = NULL;
	char err[256];

	tap_require(fd >= 0 && !take_census(tally, 4, 7));
	htally_destroy(tally);
	damage_each_byte(path, fd, (off_t)section.offset, section.size,
			 "the section");
	damage_each_byte(path, fd, start, (size_t)(size_of(path) - start),
			 "the image");
	tap_require(!ftruncate(fd, size_of(path) - 1));
	tap_ok(try_load(path, err, sizeof(err)) == -EBADMSG &&
		       strstr(err, "cut short, inside its census"),
	       "a cut census is named as that");
	tap_eq(htally_recording_open(path, 0, &recording, NULL, 0), 0,
	       "and the counters still load");
	htally_recording_close(recording);
	close(fd);
}

int main(void)
{
	test_sizes();
	test_kill_at_switch();
	test_random_kills();
	test_lapped_reader();
	test_trouble();
	test_damage();
	return tap_done();
}

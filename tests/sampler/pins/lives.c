// SPDX-License-Identifier: MIT
/* Pins in real memory and real processes: residency, kills, forks and damage. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/proc.h"
#include "stats/pins/format.h"
#include "tests/sampler/pins/model.h"

#define PAGES 256

static uint64_t page;

static char *map(uint64_t size)
{
	char *base = mmap(NULL, size + window_size(), PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	tap_require(base != MAP_FAILED);
	madvise(base, size + window_size(), MADV_NOHUGEPAGE);
	return base + -(uintptr_t)base % window_size();
}

static bool totals_are(const struct htally_loaded_pins *pins, uint64_t live,
		       uint64_t in_use, uint64_t empty)
{
	const struct htally_pin_totals got = htally_pins_totals(pins);

	if (got.live == live && got.live + got.waste == in_use * page &&
	    got.empty == empty * page)
		return true;
	tap_diag("%llu live, %llu waste, %llu empty",
		 (unsigned long long)got.live, (unsigned long long)got.waste,
		 (unsigned long long)got.empty);
	return false;
}

static bool recorded_totals_are(uint64_t live, uint64_t in_use, uint64_t empty)
{
	struct htally_recording *recording = load(FILE_NAME);
	const bool are = totals_are(recording->pins, live, in_use, empty);

	htally_recording_close(recording);
	return are;
}

/* Of each four pages: one is pinned, one empty, one given back, one untouched. */
static struct htally *lay_out(char *base, struct maker *maker)
{
	struct htally *tally =
		model_new(NULL, "pins=all,pin-space=16M,record-grows=on");

	maker_init(maker, tally);
	for (uint64_t i = 0; i < PAGES; i++) {
		struct object object = { (uintptr_t)base + i * page, 64, 0,
					 false };

		model_add(maker, &object);
		if (i % 4 != 3)
			base[i * page] = 1;
		if (i % 4 == 1 || i % 4 == 2)
			model_remove(tally, &object);
		if (i % 4 == 2)
			madvise(base + i * page, page, MADV_DONTNEED);
	}
	return tally;
}

static void test_from_outside(void)
{
	const int pagemap = open("/proc/self/pagemap", O_RDONLY);
	const int fd = open(FILE_NAME, O_WRONLY);
	struct htally_recording *recording = load(FILE_NAME);

	if (pagemap < 0) {
		tap_skip("this kernel has no pagemap");
	} else {
		tap_ok(!htally_pins_look(recording->pins, pagemap, 5) &&
			       totals_are(recording->pins, 64 * PAGES / 4,
					  PAGES / 4, PAGES / 4),
		       "a tool reads what is resident from outside");
		tap_ok(!htally_pins_store_look(recording->pins, fd) &&
			       recorded_totals_are(64 * PAGES / 4, PAGES / 4,
						   PAGES / 4),
		       "and can leave that in the recording");
	}
	htally_recording_close(recording);
	close(pagemap);
	close(fd);
}

static void test_residency(void)
{
	char *base = map(PAGES * page), *large = map(PAGES * page * 64);
	struct object late = { (uintptr_t)base + 2 * page, 64, 0, false };
	struct object big = { (uintptr_t)large, PAGES * page * 64, 0, false };
	struct maker maker;
	struct htally *tally = lay_out(base, &maker);
	struct htally_recording *recording = load(FILE_NAME);
	struct htally_pin_totals totals;

	tap_ok(recording->pins->windows_unread == recording->pins->windows &&
		       !recording->pins->read_ns &&
		       totals_are(recording->pins, 64 * PAGES / 2, PAGES / 2,
				  PAGES / 2),
	       "before a reading, what was used counts, and is said to be unread");
	htally_recording_close(recording);
	test_from_outside();

	munmap(base + page, page);
	tap_ok(!htally_pins_refresh(tally) &&
		       recorded_totals_are(64 * PAGES / 4, PAGES / 4,
					   PAGES / 4 - 1),
	       "the host's own reading passes over a page that has gone");

	model_add(&maker, &late);
	recording = load(FILE_NAME);
	tap_ok(htally_pins_totals(recording->pins).live > 64 * PAGES / 4,
	       "an object that is newer than the reading counts");
	htally_recording_close(recording);
	model_remove(tally, &late);

	model_add(&maker, &big);
	memset(large, 1, big.size / 4);
	tap_require(!htally_pins_refresh(tally));
	recording = load(FILE_NAME);
	tap_ok(distance(htally_pins_totals(recording->pins).live,
			big.size / 4) < big.size / 200,
	       "a large object counts as far as it is resident");
	totals = htally_pins_totals(recording->pins);
	tap_eq((int64_t)(totals.live + totals.absent),
	       (int64_t)(big.size + 64 * PAGES / 2), "and the rest as absent");
	htally_recording_close(recording);

	model_remove(tally, &big);
	model_add(&maker, &big);
	recording = load(FILE_NAME);
	tap_ok(htally_pins_totals(recording->pins).live > big.size / 10 * 9 &&
		       recording->pins->windows_unread == 1,
	       "the next object at its address does not get that reading");
	htally_recording_close(recording);
	htally_destroy(tally);
}

/* As in a process that has changed its user. */
static void test_without_pagemap(void)
{
	const struct htally_residence residence = { -1, true, (uint32_t)page };
	char *base = map(4 * page);
	uint64_t resident;

	base[0] = base[2 * page] = base[3 * page] = 1;
	munmap(base + 2 * page, page);
	tap_ok(!htally_resident_pages(&residence, (uintptr_t)base, 4,
				      &resident) &&
		       resident == 9,
	       "mincore() stands in for pagemap, also across a hole");
}

static void victim(void *arg)
{
	struct maker maker;

	(void)arg;
	tap_require(!htally_pins_refresh(lay_out(map(PAGES * page), &maker)));
	host_ready();
}

static void test_kill(void)
{
	host_kill(host_start(victim, NULL));
	tap_ok(recorded_totals_are(64 * PAGES / 4, PAGES / 4, PAGES / 4),
	       "objects and the last reading outlast SIGKILL");
}

static struct maker parent;
static struct object family[3];

/* The first object is the parent's, and the second shares its window. */
static int child(void *arg)
{
	struct htally *former = parent.thread.tally;
	struct htally *tally =
		fixture_new(NULL, "record=child.htr,profile=on,pins=all");
	struct maker maker;

	(void)arg;
	model_add(&parent, &family[1]);
	model_remove(former, &family[0]);
	htally_pins_inherit(tally, former);
	maker_init(&maker, tally);
	model_add(&maker, &family[1]);
	model_add(&maker, &family[2]);
	return 0;
}

static void test_fork(void)
{
	struct htally_recording *recording;
	uint64_t seen = 0;

	family[0] = (struct object){ BASE, 64, 1, false };
	family[1] = (struct object){ BASE + 64, 64, 2, false };
	family[2] = (struct object){ BASE + MIB, 64, 3, false };
	maker_init(&parent, model_new(NULL, "pins=all"));
	model_add(&parent, &family[0]);
	tap_require(!child_run(child, NULL));
	recording = load(FILE_NAME);
	tap_ok(!model_errors(recording, family, 3, &seen),
	       "a child leaves its parent's windows alone");
	htally_recording_close(recording);

	family[2].live = true;
	recording = load("child.htr");
	tap_ok(!model_errors(recording, &family[2], 1, &seen) &&
		       recording->pins->windows_inherited == 1,
	       "and leaves out, and counts, those that it can't know");
	htally_recording_close(recording);
	htally_destroy(parent.thread.tally);
}

static int add_and_remove(void *arg)
{
	struct htally_thread *thread = arg;

	for (uintptr_t at = BASE; at < BASE + 40 * MIB; at += 40000) {
		if (!htally_pins_add(thread, (void *)at, 40000, NULL))
			return 1;
		if (at % 3)
			htally_pins_remove(thread->tally, (void *)at, 40000);
	}
	return 0;
}

static void test_no_system_call(void)
{
	struct htally *tally = model_new(NULL, "pins=all,pin-space=1M");
	struct htally_thread thread;

	tap_require(!htally_thread_init(&thread, tally));
	child_check_sealed(add_and_remove, &thread,
			   "adding, thinning and removing make no system call");
	htally_destroy(tally);
}

static void damage(const char *what, enum htally_section id, uint64_t offset,
		   uint32_t value)
{
	struct htally_recording *recording;
	size_t size;
	char *bytes = read_file(FILE_NAME, &size), why[200] = "";
	const struct htally_region_header *header = (void *)bytes;

	memcpy(bytes + header->sections[id].offset + offset, &value,
	       sizeof(value));
	write_file("damaged.htr", bytes, size);
	tap_ok(htally_recording_open("damaged.htr", HTALLY_LOAD_ALL, &recording,
				     why, sizeof(why)) == -EBADMSG &&
		       strstr(why, "pins"),
	       "%s is refused: %s", what, why);
	free(bytes);
}

static void test_damage(void)
{
	struct htally *tally = model_new(NULL, "pins=all,pin-space=1");
	struct object object = { BASE, 64, 1, false };
	struct maker maker;

	maker_init(&maker, tally);
	model_add(&maker, &object);
	htally_destroy(tally);
	damage("an odd page size", HTALLY_SECTION_PINS,
	       offsetof(struct htally_pins_section, page_size), 5000);
	damage("too many windows", HTALLY_SECTION_PINS,
	       offsetof(struct htally_pins_section, windows), UINT32_MAX);
	damage("a mask that is no level", HTALLY_SECTION_PINS,
	       offsetof(struct htally_pins_section, mask), 5);
	damage("a stack that is too long", HTALLY_SECTION_PIN_STACKS, 8, 800);
}

int main(void)
{
	page = (uint64_t)getpagesize();
	scratch_enter();
#ifdef EMULATED
	tap_skip("an emulator has its own pages");
	(void)test_residency, (void)test_without_pagemap, (void)test_kill;
#else
	test_residency();
	test_without_pagemap();
	test_kill();
#endif
	test_fork();
	test_no_system_call();
	test_damage();
	return tap_done();
}

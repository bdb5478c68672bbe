// SPDX-License-Identifier: MIT
/*
 * Writes a recording that uses every section, with the contents that
 * version-1-check.c expects and nothing of the machine that it runs on.
 */
#include <stdio.h>
#include <string.h>

#include "sampler/instance/instance.h"
#include "stats/profile/frames.h"
#include "tests/lib/fixture.h"

#define OPTIONS                                                                \
	"name=example,history=4,timeline=8,events=8,gc-page-size=16K,rseq=0,"  \
	"max-cpus=2,max-spaces=1,max-sources=1,max-purposes=2,max-gauges=1,"   \
	"sample-bytes=all,unwind=off,max-sites=2,max-live=64,seed=1,"          \
	"stack-space=4K,string-space=4K,census=every"

static struct fake_clock fake;
static struct htally *tally;
static struct htally_space *space;
static struct htally_purpose *objects;

static void disguise(void)
{
	struct htally_host_section *host =
		htally_region_section(&tally->region, HTALLY_SECTION_HOST);

	host->pid = 4242;
	host->uid = 1000;
	host->started_ns = 1700000000 * SEC;
	memset(&host->identity, 0, sizeof(host->identity));
	strncpy(host->program, "/usr/bin/example", sizeof(host->program));
}

/* Forty seconds, with a spike in the tenth. */
static void count(void)
{
	struct htally_source *source = fixture_source(space, "pool");
	struct htally_gauge *gauge = fixture_gauge(tally, "debt");

	objects = fixture_purpose(space, "objects");
	for (int second = 1; second <= 40; second++) {
		htally_count_source_map(source, 10);
		htally_count_alloc(objects, second == 10 ? 1005 : 5);
		htally_count_free(objects, second == 11 ? 1002 : 2);
		htally_gauge_set(gauge, -second);
		fake_clock_advance(&fake, SEC);
		htally_sample(tally, NULL);
	}
	htally_count_alloc(objects, 1);
}

static void walk(struct htally_walk *frames, void *unused)
{
	(void)unused;
	for (uint32_t line = 1; line <= 40; line++)
		htally_walk_frame(frames, "grow", "tree.lua", line);
}

/* Made up, since a real one would name a file of this machine. */
static void add_native_sample(void)
{
	struct htally_module_record *module =
		htally_region_section(&tally->region, HTALLY_SECTION_MODULES);
	const uint64_t frame = htally_frame_pack(1, 0x401234);

	*module = (struct htally_module_record){
		.ready = 1,
		.path = htally_type(tally, "/usr/bin/example"),
		.start = 0x401000,
		.end = 0x402000,
		.bias = 0x400000,
		.file_size = 8192,
		.file_mtime_ns = 1600000000 * SEC,
		.build_id_size = 4,
		.build_id = { 0x12, 0x34, 0xab, 0xcd },
	};
	htally_profile_add(&tally->profile,
			   &(struct htally_profile_sample){
				   .weight = htally_weight_of(1024, 0.25),
				   .key.flags = HTALLY_SITE_CUT,
				   .frames = &frame,
				   .depth = 1,
			   },
			   fake.now);
}

static void allocate(void)
{
	const uint32_t node = htally_type(tally, "Node");
	struct htally_thread thread;

	htally_thread_init_bare(&thread, tally);
	htally_thread_set_walker(&thread, walk, NULL);
	htally_alloc_note(&thread, (void *)0x1000, 100, objects, node);
	htally_alloc_note(&thread, (void *)0x2000, 200, objects, node);
	fake_clock_advance(&fake, 2 * MSEC);
	htally_free_note(tally, (void *)0x1000);
	htally_alloc_note(&thread, (void *)0x3000, 50, objects, node);
	add_native_sample();
	/* Both sites are taken, so this overflows. */
	htally_alloc_note(&thread, NULL, 7, objects, 0);
}

static void collect(void)
{
	const uint32_t node = htally_type(tally, "Node");
	struct htally_census_writer writer;

	htally_gc_reserved(tally, 80, 100);
	htally_gc_request(tally, space, "heap full", 110, 100);
	fake_clock_advance(&fake, 3998 * MSEC);
	htally_gc_start(tally, NULL, 132, 100);
	tap_require(htally_census_begin(tally));
	htally_census_open(&writer, tally);
	htally_census_add_page(&writer, (void *)0x10000, 16384, 64);
	htally_census_add_slots(&writer, node, 200);
	htally_census_add_slots(&writer, HTALLY_GARBAGE, 56);
	htally_census_add_large(&writer, (void *)0x20000, 32768, 20000, node);
	fake_clock_advance(&fake, 5 * MSEC);
	htally_census_close(&writer);
	htally_gc_end(tally, NULL, 32, 100);
	tap_require(!htally_census_end(tally, NULL, 0));
}

int main(int argc, char **argv)
{
	char options[HTALLY_PATH_SIZE];

	if (argc != 2) {
		fputs("Usage: version-1-write FILE\n", stderr);
		return 2;
	}
	snprintf(options, sizeof(options), OPTIONS ",record=%s", argv[1]);
	tally = fixture_new(&fake, options);
	tap_require(!htally_census_enable(tally));
	space = fixture_space(tally, "heap", 4096);
	disguise();
	count();
	allocate();
	collect();
	htally_destroy(tally);
	return 0;
}

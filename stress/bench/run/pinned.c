// SPDX-License-Identifier: MIT
/*
 * pinned FILE MIB: prints the KiB that pins add to RSS for a heap of that size.
 * The heap is only addresses, so that one of 100 GiB needs no memory. Its objects
 * have ever new stacks, which fill their arena too.
 */
#include <heaptally/heaptally.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define BASE (UINT64_C(1) << 40)
#define OBJECT_SIZE 256
#define FRAMES 16

static long resident_kib(void)
{
	char text[200] = "", *rest = text;
	FILE *file = fopen("/proc/self/statm", "re");

	if (!file || !fgets(text, sizeof(text), file) || fclose(file))
		abort();
	strtol(text, &rest, 10);
	return strtol(rest, NULL, 10) * getpagesize() / 1024;
}

static void walk(struct htally_walk *frames, void *arg)
{
	uint32_t *line = arg;

	for (int i = 0; i < FRAMES; i++)
		htally_walk_frame(frames, "make", "pinned.c", i ? ++*line : 0);
}

int main(int argc, char **argv)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_windows windows = { 0 };
	struct htally_thread thread;
	struct htally *tally;
	uint32_t line = 0;
	uint64_t end;
	long before;

	if (argc != 3 ||
	    htally_opts_parse(&opts, "profile=on,pins=on,record-grows=on", NULL,
			      0))
		return 2;
	snprintf(opts.record, sizeof(opts.record), "%s", argv[1]);
	end = BASE + (strtoull(argv[2], NULL, 10) << 20);
	if (htally_new(&opts, &tally) || htally_thread_init(&thread, tally))
		return 1;
	htally_thread_set_walker(&thread, walk, &line);
	htally_pins_windows(tally, &windows);
	before = resident_kib();
	for (uintptr_t at = BASE; at < end; at += OBJECT_SIZE) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		const void *object = (const void *)at;

		if (!htally_pins_meet(&windows, object, OBJECT_SIZE))
			continue;
		if (!htally_pins_add(&thread, object, OBJECT_SIZE, NULL))
			htally_pins_retry(&thread, object, OBJECT_SIZE, NULL);
		htally_pins_windows(tally, &windows);
	}
	printf("%ld\n", resident_kib() - before);
	htally_destroy(tally);
	return 0;
}

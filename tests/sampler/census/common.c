// SPDX-License-Identifier: MIT
#include "tests/sampler/census/common.h"

#include <dirent.h>

#include "lib/file.h"

static char folder[] = "/tmp/heaptally-census-XXXXXX";
static pid_t owner;

static void remove_folder(void)
{
	DIR *dir = getpid() == owner ? opendir(folder) : NULL;
	const struct dirent *entry;

	if (!dir)
		return;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): the stream is ours. */
	while ((entry = readdir(dir)))
		unlinkat(dirfd(dir), entry->d_name, 0);
	closedir(dir);
	rmdir(folder);
}

const char *scratch(const char *name)
{
	static char paths[8][128];
	static size_t next;
	char *path = paths[next++ % COUNT_OF(paths)];

	if (!owner) {
		owner = getpid();
		tap_require(mkdtemp(folder) && !atexit(remove_folder));
	}
	snprintf(path, sizeof(*paths), "%s/%s", folder, name);
	return path;
}

struct htally *host_new(struct fake_clock *clock, const char *options)
{
	struct htally *tally = fixture_new(clock, options);

	tap_require(!htally_census_enable(tally));
	return tally;
}

struct htally *host_recording(const char *path, const char *options)
{
	char all[256];

	snprintf(all, sizeof(all), "record=%s,%s", path, options);
	return host_new(NULL, all);
}

struct htally_recording *capture(struct htally *tally)
{
	struct htally_recording *recording;
	char err[256];

	if (htally_recording_capture(tally, HTALLY_LOAD_CENSUS, &recording, err,
				     sizeof(err)))
		tap_bail("capture: %s", err);
	return recording;
}

struct htally_recording *load(const char *path)
{
	struct htally_recording *recording;
	char err[256];

	if (htally_recording_open(path, HTALLY_LOAD_CENSUS, &recording, err,
				  sizeof(err)))
		tap_bail("%s: %s", path, err);
	return recording;
}

struct htally_census latest(struct htally *tally)
{
	struct htally_recording *recording = capture(tally);
	struct htally_census figures = { 0 };

	if (htally_recording_census(recording))
		figures = *htally_recording_census(recording);
	figures.types = NULL;
	htally_recording_close(recording);
	return figures;
}

void report_pages(struct htally *tally, size_t count, size_t live)
{
	const uint32_t type = htally_type(tally, "cell");
	struct htally_census_writer writer;

	htally_census_open(&writer, tally);
	for (size_t i = 0; i < count; i++) {
		htally_census_add_page(&writer, AT((i + 1) * PAGE), PAGE, 64);
		htally_census_add_slots(&writer, type, live);
		htally_census_add_slots(&writer, HTALLY_GARBAGE, 64 - live);
	}
	htally_census_close(&writer);
}

bool has_pages(const struct htally_census *census, size_t count, size_t live)
{
	if (!census || census->page_count != count)
		return false;
	for (size_t i = 0; i < count; i++) {
		const struct htally_census_page *page =
			htally_census_page_at(census, i);

		if (page->address != (i + 1) * PAGE || page->size != PAGE ||
		    page->slots != 64 || page->live_slots != live ||
		    strcmp(type_name(census, page->runs[0].type),
			   live ? "cell" : "garbage") != 0)
			return false;
	}
	return !htally_census_page_at(census, count);
}

int take_census(struct htally *tally, size_t count, size_t live)
{
	tap_require(!htally_census_request(tally, NULL));
	tap_require(htally_census_begin(tally));
	report_pages(tally, count, live);
	return htally_census_end(tally, NULL, 0);
}

const char *type_name(const struct htally_census *census, uint32_t type)
{
	if (type == HTALLY_GARBAGE)
		return "garbage";
	tap_require(type < census->type_count);
	return census->types[type];
}

const char *slurp(const char *path)
{
	static char text[65536];

	htally_read_small(path, text, sizeof(text));
	return text;
}

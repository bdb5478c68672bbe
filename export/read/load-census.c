// SPDX-License-Identifier: MIT
/* Finding the latest census, which the host may be replacing. */
#include <stdlib.h>
#include <sys/stat.h>

#include "export/read/census-parse.h"
#include "export/read/reader.h"
#include "export/record/census-store.h"
#include "lib/delay.h"

/* Each lost attempt means that the host finished a census meanwhile. */
#define ATTEMPTS 100
/* With the most that string-space can be. */
#define IMAGE_MAX (3 * HTALLY_CENSUS_SPACE_MAX)

#define read_field(in, name, out)                                              \
	htally_input_read(in, HTALLY_SECTION_CENSUS,                           \
			  offsetof(struct htally_census_section, name), out,   \
			  sizeof(*(out)))

int htally_census_probe(const struct htally_input *in, bool *enabled)
{
	uint64_t word = 0;
	int ret = 0;

	if (htally_input_size(in, HTALLY_SECTION_CENSUS))
		ret = read_field(in, enabled, &word);
	*enabled = word;
	return ret;
}

static int read_image(const struct htally_input *in, struct htally_extent at,
		      char **image)
{
	struct stat info = { .st_size = (off_t)in->size };

	if (at.offset < in->header.size || !at.size || at.size > IMAGE_MAX)
		return htally_input_corrupt(in, "its census is out of place");
	/* The file may have grown since it was opened. */
	if (in->fd >= 0 && fstat(in->fd, &info))
		return htally_fail_errno(&in->error, -errno, "can't read it");
	if (at.size > htally_sub_saturating((uint64_t)info.st_size, at.offset))
		return htally_fail(
			&in->error, -EBADMSG,
			"the recording is cut short, inside its census");
	*image = malloc(at.size);
	if (!*image)
		return htally_input_no_memory(in);
	return htally_input_read_at(in, at.offset, *image, at.size);
}

/*
 * [census-stored] Pairs with htally_census_store(), which reuses an image only
 * after the count has moved on. So the count is read again after the image, or
 * we could keep one that was being overwritten. arm64: DMB ISHLD.
 */
static int read_latest(const struct htally_input *in, char **image,
		       size_t *size)
{
	struct htally_extent both[2];
	uint64_t before, after;
	int ret = read_field(in, stored, &before);

	if (ret || !before)
		return ret;
	ret = read_field(in, images, &both);
	if (ret)
		return ret;
	htally_delay(HTALLY_DELAY_CENSUS_READ);
	*size = both[before % 2].size;
	ret = read_image(in, both[before % 2], image);
	if (!read_field(in, stored, &after) && after == before)
		return ret;
	return htally_fail(
		&in->error, -EAGAIN,
		"the host replaces its census faster than it can be read");
}

static int load_from_file(struct htally_recording *recording,
			  const struct htally_input *in)
{
	int ret = -EAGAIN;

	for (uint32_t i = 0; ret == -EAGAIN && i < ATTEMPTS; i++) {
		char *image = NULL;
		size_t size = 0;

		ret = read_latest(in, &image, &size);
		if (!ret && image)
			ret = htally_census_parse(image, size, &in->error,
						  &recording->census);
		free(image);
	}
	return ret;
}

int htally_load_census(struct htally_recording *recording,
		       const struct htally_input *in)
{
	const int ret = htally_census_probe(in, &recording->takes_census);

	if (ret || !recording->takes_census)
		return ret;
	if (!in->memory)
		return load_from_file(recording, in);
	return in->census ?
		       htally_census_parse(in->census, in->census_size,
					   &in->error, &recording->census) :
		       0;
}

const struct htally_census *
htally_recording_census(const struct htally_recording *recording)
{
	return recording->census;
}

bool htally_recording_takes_census(const struct htally_recording *recording)
{
	return recording->takes_census;
}

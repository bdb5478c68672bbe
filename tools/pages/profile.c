// SPDX-License-Identifier: MIT
/* The grammar of a page profile: {"pages": [PAGE...]}, [PAGE...] or PAGE... */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "lib/region.h"
#include "tools/pages/listings.h"
#include "tools/pages/slots.h"
#include "tools/pages/source.h"
#include "tools/util/cli.h"

/* It stays in the cache between the kernel's copy and our scan. */
#define WINDOW_DEFAULT ((size_t)128 << 10)
#define WORD_SIZE 40
/* A page's header may take this much without a doubt about its size. */
#define HEADER_SHARE 64

struct reader {
	struct stream in;
	struct page_source *source;
	struct listings listings;
	uint64_t page_size;
	uint64_t total_bytes;
	page_fn *fn;
	void *arg;
};

/* What one JSON object has said. */
struct object {
	struct htally_census_page page;
	uint64_t offset;
	bool has_object_size;
	bool has_objects;
	bool has_pages;
};

/* Also "0x10" and 16.0: addresses are strings, and some tools know no integers. */
static bool parse_number(const char *word, uint64_t *out)
{
	const bool hex = word[0] == '0' && (word[1] | 0x20) == 'x';
	double real;
	char *end;

	if (*word < '0' || *word > '9')
		return false;
	errno = 0;
	*out = strtoull(word, &end, hex ? 16 : 10);
	if (!*end)
		return !errno;
	real = strtod(word, &end);
	if (*end || real >= 0x1p63)
		return false;
	*out = (uint64_t)real;
	return (double)*out == real;
}

static int read_number(struct stream *in, const char *key, uint64_t min,
		       uint64_t *out)
{
	char word[WORD_SIZE];
	uint64_t offset;

	stream_peek(in);
	offset = stream_offset(in);
	if (stream_word(in, word, sizeof(word)))
		return -EINVAL;
	if (parse_number(word, out) && *out >= min && *out <= PAGE_SIZE_MAX)
		return 0;
	return stream_fail_at(in, offset,
			      "\"%s\" is not a whole number from %" PRIu64
			      " to 2^48",
			      key, min);
}

/* Some C libraries print a pointer with zeros in front, and no "0x". */
static bool is_bare_hex(const char *word)
{
	const size_t len = strspn(word, "0123456789abcdefABCDEF");

	return !word[len] && len <= 16 &&
	       (*word == '0' || strspn(word, "0123456789") < len);
}

/* "(nil)" and the like pass as 0, which stands for no address. */
static int read_address(struct stream *in, uint64_t *out)
{
	char word[WORD_SIZE];

	if (stream_word(in, word, sizeof(word)))
		return -EINVAL;
	if (is_bare_hex(word))
		*out = strtoull(word, NULL, 16);
	else if (!parse_number(word, out))
		*out = 0;
	return 0;
}

static int read_flag(struct stream *in, bool *out)
{
	char word[WORD_SIZE];
	const int ret = stream_word(in, word, sizeof(word));

	*out = !strcmp(word, "true");
	return ret;
}

static int read_objects(struct reader *reader, struct object *object)
{
	struct stream *in = &reader->in;

	if (object->has_objects)
		return stream_fail_at(in, stream_offset(in),
				      "a page has \"objects\" twice");
	object->has_objects = true;
	if (!stream_take(in, '['))
		return stream_expected(in, "a list of names");
	return slots_read(reader->source->slots, in, &object->page);
}

static int read_member(struct reader *reader, struct object *object,
		       const char *key)
{
	struct htally_census_page *page = &object->page;
	struct page_source *source = reader->source;
	struct stream *in = &reader->in;

	if (!strcmp(key, "address"))
		return read_address(in, &page->address);
	if (!strcmp(key, "objects"))
		return read_objects(reader, object);
	if (!strcmp(key, "object_size")) {
		object->has_object_size = true;
		return read_number(in, key, 0, &page->object_size);
	}
	if (!strcmp(key, "page_size"))
		return read_number(in, key, 1, &page->size);
	if (!strcmp(key, "large"))
		return read_flag(in, &page->large);
	if (!strcmp(key, "pages_lost"))
		return read_number(in, key, 0, &source->pages_lost);
	if (!strcmp(key, "pages_invalid"))
		return read_number(in, key, 0, &source->pages_invalid);
	if (!strcmp(key, "threads_missing"))
		return read_number(in, key, 0, &source->threads_missing);
	return stream_skip_value(in);
}

/* Returns 1 with a key and its colon taken, 0 after the '}', or -EINVAL. */
static int next_key(struct reader *reader, bool first, char *key)
{
	static const char julia[] = ",\"objects\": [";
	struct stream *in = &reader->in;
	bool comma;

	stream_need(in, sizeof(julia));
	reader->source->slots->julia =
		!memcmp(in->next, julia, sizeof(julia) - 1);
	comma = first || stream_take(in, ',');
	if (stream_take(in, '}'))
		return 0;
	if (!comma || stream_peek(in) != '"')
		stream_expected(in, comma ? "a key in quotes" : "',' or '}'");
	else if (!stream_word(in, key, WORD_SIZE) && stream_take(in, ':'))
		return 1;
	else
		stream_expected(in, "':'");
	return -EINVAL;
}

static uint64_t power_of_two_above(uint64_t bytes)
{
	uint64_t size = 1;

	while (size < bytes && size < PAGE_SIZE_MAX)
		size *= 2;
	return size;
}

static int check_size(struct reader *reader, struct object *object)
{
	struct htally_census_page *page = &object->page;
	struct page_source *source = reader->source;
	const bool stated = page->size;
	char hint[64] = "";
	uint64_t used;

	if (!stated)
		page->size = reader->page_size;
	source->stated_pages += stated;
	/* ["empty"] says nothing of the slots. */
	if (!page->live_slots && page->slots <= 1) {
		page->slots = page->run_count = 0;
		return 0;
	}
	if (__builtin_mul_overflow(page->object_size, page->slots, &used))
		used = UINT64_MAX;
	if (used > page->size) {
		if (!stated)
			snprintf(hint, sizeof(hint),
				 "; try --page-size=%" PRIu64,
				 power_of_two_above(used));
		return stream_fail_at(
			&reader->in, object->offset,
			"%u slots of %" PRIu64
			" bytes don't fit in a page of %" PRIu64 " bytes%s",
			page->slots, page->object_size, page->size, hint);
	}
	if (!stated && used > source->likely_size)
		source->likely_size = power_of_two_above(used);
	return 0;
}

/* A page_fn for the pages that count, of those that state no size. */
static void give_assumed(const struct htally_census_page *page, void *arg)
{
	const uint64_t spare = page->size - page->slots * page->object_size;
	struct reader *reader = arg;

	if (page->slots) {
		reader->source->assumed_pages++;
		reader->source->short_pages +=
			spare >= page->object_size + page->size / HEADER_SHARE;
	}
	reader->fn(page, reader->arg);
}

/*
 * Julia states no sizes. A page that does is from an export, which must read as
 * its census does, even if the host gave two pages one address.
 */
static int take_page(struct reader *reader,
		     const struct htally_census_page *page, bool stated)
{
	if (stated)
		reader->fn(page, reader->arg);
	else if (!page->address)
		give_assumed(page, reader);
	else if (reader->source->slots->empty)
		return listings_put_empty(&reader->listings, page);
	else
		return listings_put(&reader->listings, page);
	return 0;
}

static int finish_page(struct reader *reader, struct object *object)
{
	const struct htally_census_page *page = &object->page;
	const bool stated = page->size;
	struct stream *in = &reader->in;

	if (!object->has_objects || !object->has_object_size)
		return stream_fail_at(
			in, object->offset, "a page has no \"%s\"",
			object->has_objects ? "object_size" : "objects");
	if (check_size(reader, object))
		return -EINVAL;
	if (page->slots && !page->object_size)
		return stream_fail_at(in, object->offset,
				      "a page has slots of 0 bytes");
	reader->total_bytes += page->size;
	if (reader->total_bytes > INT64_MAX)
		return stream_fail_at(
			in, object->offset,
			"the pages add up to more than 2^63 bytes");
	if (take_page(reader, page, stated))
		return stream_fail_at(in, object->offset,
				      "the pages need over 4 GiB of memory");
	return 0;
}

static int read_page(struct reader *reader)
{
	struct object object = { .offset = stream_offset(&reader->in) };
	char key[WORD_SIZE];
	int ret;

	if (!stream_take(&reader->in, '{'))
		return stream_expected(&reader->in, "a page");
	for (bool first = true; (ret = next_key(reader, first, key)) > 0;
	     first = false)
		if (read_member(reader, &object, key))
			return -EINVAL;
	return ret ? ret : finish_page(reader, &object);
}

static int read_list(struct reader *reader)
{
	struct stream *in = &reader->in;

	if (!stream_take(in, '['))
		return stream_expected(in, "a list of pages");
	while (!stream_take(in, ']')) {
		if (read_page(reader))
			return -EINVAL;
		if (!stream_take(in, ',') && stream_peek(in) != ']')
			return stream_expected(in, "',' or ']'");
	}
	return 0;
}

static int read_bare_pages(struct reader *reader, struct object *first)
{
	struct stream *in = &reader->in;

	if (!first->has_objects && !first->has_object_size)
		return stream_fail_at(
			in, first->offset,
			"not a page profile: this JSON has no \"pages\" or \"objects\"");
	if (finish_page(reader, first))
		return -EINVAL;
	for (stream_take(in, ','); stream_peek(in) == '{'; stream_take(in, ','))
		if (read_page(reader))
			return -EINVAL;
	return 0;
}

/* Only its keys tell whether the outermost object is a profile or a page. */
static int read_outer(struct reader *reader)
{
	struct stream *in = &reader->in;
	struct object object = { .offset = stream_offset(in) };
	char key[WORD_SIZE];
	int ret;

	stream_take(in, '{');
	for (bool first = true; (ret = next_key(reader, first, key)) > 0;
	     first = false) {
		if (strcmp(key, "pages") != 0) {
			ret = read_member(reader, &object, key);
		} else {
			if (object.page.size && !object.has_pages)
				reader->page_size = object.page.size;
			object.has_pages = true;
			ret = read_list(reader);
		}
		if (ret)
			return ret;
	}
	if (ret || !object.has_pages)
		return ret ? ret : read_bare_pages(reader, &object);
	if (object.page.size && object.page.size != reader->page_size)
		return stream_fail_at(
			in, stream_offset(in),
			"\"page_size\" comes after the pages; give --page-size=%" PRIu64,
			object.page.size);
	stream_take(in, ',');
	return 0;
}

static bool begins(const struct stream *in, const char *magic)
{
	return !strncmp(in->next, magic, strlen(magic));
}

static int refuse(struct stream *in)
{
	const char *why = NULL;

	if (stream_peek(in) < 0)
		why = "the file is empty";
	else if (begins(in, "\xff\xfe") || begins(in, "\xfe\xff"))
		why = "the file is UTF-16; convert it with iconv -f UTF-16 -t UTF-8";
	else if (begins(in, HTALLY_REGION_MAGIC))
		why = "a recording must be given by name, as a plain file";
	if (why)
		return stream_fail_at(in, stream_offset(in), "%s", why);
	return stream_expected(in, "a recording, or the '{' of a page profile");
}

static int read_file(struct reader *reader)
{
	static const char bom[] = "\xef\xbb\xbf";
	struct stream *in = &reader->in;
	int ret;

	stream_need(in, STREAM_PADDING);
	if (begins(in, bom))
		in->next += strlen(bom);
	if (stream_peek(in) == '{')
		ret = read_outer(reader);
	else if (stream_peek(in) == '[')
		ret = read_list(reader);
	else
		ret = refuse(in);
	if (!ret && stream_peek(in) >= 0)
		return stream_expected(in, "the end of the file");
	return in->failed ? -EINVAL : ret;
}

int pages_from_profile(struct page_source *source, int fd,
		       const struct profile_opts *opts, page_fn *fn, void *arg,
		       const struct htally_error *error)
{
	struct slots *slots = cli_resize(NULL, 1, sizeof(*slots));
	struct reader reader = {
		.source = source,
		.page_size =
			opts->page_size ? opts->page_size : PAGE_SIZE_DEFAULT,
		.fn = fn,
		.arg = arg,
	};
	int ret;

	*slots = (struct slots){ 0 };
	*source = (struct page_source){ .slots = slots };
	ret = stream_open(&reader.in, fd,
			  opts->window ? opts->window : WINDOW_DEFAULT,
			  opts->progress, error);
	if (!ret)
		ret = read_file(&reader);
	stream_close(&reader.in);
	if (!ret)
		source->pages_doubtful =
			listings_each(&reader.listings, reader.page_size,
				      give_assumed, &reader);
	listings_free(&reader.listings);
	source->page_size = reader.page_size;
	source->types = spellings_list(&slots->names);
	source->type_count = slots->names.type_count;
	return ret;
}

void page_source_free(struct page_source *source)
{
	if (!source->slots)
		return;
	slots_free(source->slots);
	free(source->slots);
	free((void *)source->types);
}

// SPDX-License-Identifier: MIT
/* A census in the layout of Julia's page profile, a page to a line. */
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/format/escape.h"
#include "export/format/json-writer.h"
#include "export/read/census-parse.h"
#include "lib/draft.h"

#define BUFFER_SIZE 65536

/* The layout gives these two words a meaning of their own. */
static void put_name(struct htally_text *out, const char *name)
{
	if (!strcmp(name, "garbage"))
		name = "garbage (type)";
	else if (!strcmp(name, "empty"))
		name = "empty (type)";
	htally_escape(out, name, HTALLY_AS_JSON);
}

/* Each name as a JSON string, escaped once rather than for each slot. */
static char **quote_names(const struct htally_census *census)
{
	const size_t table = (census->type_count + 1) * sizeof(char *);
	size_t size = table;
	struct htally_text text;
	char **quoted, *next;

	for (uint32_t i = 0; i < census->type_count; i++) {
		htally_text_to_buffer(&text, NULL, 0);
		put_name(&text, census->types[i]);
		size += text.total + 1;
	}
	quoted = malloc(size);
	if (!quoted)
		return NULL;
	next = (char *)quoted + table;
	for (uint32_t i = 0; i < census->type_count; i++) {
		htally_text_to_buffer(&text, next,
				      (size_t)((char *)quoted + size - next));
		put_name(&text, census->types[i]);
		htally_text_finish(&text);
		quoted[i] = next;
		next += text.total + 1;
	}
	return quoted;
}

static void put_objects(struct htally_json *json,
			const struct htally_census_page *page,
			char *const *quoted)
{
	if (!page->live_slots) {
		htally_json_string(json, NULL, "empty");
		return;
	}
	for (uint32_t i = 0; i < page->run_count; i++) {
		const struct htally_census_run *run = &page->runs[i];
		const char *name = run->type == HTALLY_GARBAGE ?
					   "\"garbage\"" :
					   quoted[run->type];
		const size_t len = strlen(name);

		for (uint32_t slot = 0; slot < run->count && !json->out->error;
		     slot++)
			htally_text_bytes(htally_json_key(json, NULL), name,
					  len);
	}
}

static void put_page(struct htally_json *json,
		     const struct htally_census_page *page, char *const *quoted)
{
	char address[24];

	snprintf(address, sizeof(address), "0x%" PRIx64, page->address);
	htally_json_break(json);
	htally_json_open(json, NULL, '{');
	htally_json_string(json, "address", address);
	htally_json_u64(json, "object_size", page->object_size);
	htally_json_u64(json, "page_size", page->size);
	if (page->large)
		htally_json_bool(json, "large", true);
	htally_json_open(json, "objects", '[');
	put_objects(json, page, quoted);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

/* A whole census has none of these keys, as in Julia's own files. */
static void put_loss(struct htally_json *json, const char *key, uint64_t count)
{
	if (count)
		htally_json_u64(json, key, count);
}

static void put_census(struct htally_text *out,
		       const struct htally_census *census, char *const *quoted)
{
	struct htally_json json = htally_json_start(out);

	json.colon = ": ";
	htally_json_open(&json, NULL, '{');
	htally_json_open(&json, "pages", '[');
	for (size_t i = 0; i < census->page_count && !out->error; i++)
		put_page(&json, htally_census_page_at(census, i), quoted);
	htally_json_break(&json);
	htally_json_close(&json, ']');
	put_loss(&json, "pages_lost", census->pages_lost);
	put_loss(&json, "pages_invalid", census->pages_invalid);
	put_loss(&json, "threads_missing", census->threads_missing);
	htally_json_end_line(&json);
}

bool htally_census_is_mixed(const struct htally_census *census)
{
	for (size_t i = 0; i < census->page_count; i++)
		if (htally_census_page_at(census, i)->run_objects)
			return true;
	return false;
}

int htally_census_write_json(const struct htally_census *census, int fd)
{
	struct htally_text out;
	int ret = -ENOMEM;
	char **quoted;
	char *buf;

	if (!census)
		return -EINVAL;
	if (fd < 0)
		return -EBADF;
	if (htally_census_is_mixed(census))
		return -ENOTSUP;
	quoted = quote_names(census);
	buf = malloc(BUFFER_SIZE);
	if (!quoted || !buf)
		goto out;
	htally_text_to_fd(&out, fd, buf, BUFFER_SIZE);
	put_census(&out, census, quoted);
	ret = htally_text_finish(&out);
out:
	free(buf);
	free(quoted);
	return ret;
}

static int write_and_close(const struct htally_census *census, int fd)
{
	const int ret = htally_census_write_json(census, fd);

	return close(fd) && !ret ? -errno : ret;
}

int htally_census_save_json(const struct htally_census *census,
			    const char *path)
{
	struct htally_draft draft = { 0 };
	struct stat old;
	const bool exists = !lstat(path, &old);
	int fd, ret;

	if (exists && !S_ISREG(old.st_mode)) {
		fd = open(path,
			  O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY,
			  0666);
		return fd < 0 ? -errno : write_and_close(census, fd);
	}
	fd = htally_draft_open(&draft, path, 0666, exists ? &old : NULL);
	if (fd < 0)
		return fd;
	ret = write_and_close(census, fd);
	return htally_draft_finish(&draft, !ret) ?: ret;
}

// SPDX-License-Identifier: MIT
/*
 * A toy database whose last query outgrows its memory, for docs/oom.md. It is
 * also a short malloc-like host. In place of a real memory limit, it sends
 * itself SIGKILL at 128 MiB, as the kernel would. Usage: oom [OPTIONS]
 */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include <heaptally/heaptally.h>

#define LIMIT_BYTES (128 << 20)
#define CHUNK_BYTES 16384

struct chunk {
	struct chunk *next;
};

static struct htally *tally;
static struct htally_thread thread;
static struct htally_purpose *page_cache, *sort_buffers, *hash_tables;
static size_t used_bytes;

static void grow(struct chunk **list, struct htally_purpose *purpose)
{
	struct chunk *chunk = malloc(CHUNK_BYTES);

	used_bytes += CHUNK_BYTES;
	if (!chunk || used_bytes > LIMIT_BYTES) {
		raise(SIGKILL);
		abort();
	}
	htally_count_alloc(purpose, CHUNK_BYTES);
	htally_alloc_note(&thread, chunk, CHUNK_BYTES, purpose, 0);
	htally_poll(tally, NULL);
	chunk->next = *list;
	*list = chunk;
}

static void release(struct chunk *list, struct htally_purpose *purpose)
{
	for (struct chunk *next; list; list = next) {
		next = list->next;
		htally_count_free(purpose, CHUNK_BYTES);
		htally_free_note(tally, list);
		used_bytes -= CHUNK_BYTES;
		free(list);
	}
}

static void sort_rows(size_t chunks)
{
	struct chunk *buffers = NULL;

	while (chunks--)
		grow(&buffers, sort_buffers);
	release(buffers, sort_buffers);
}

static void hash_join(size_t chunks)
{
	struct chunk *table = NULL;

	while (chunks--)
		grow(&table, hash_tables);
	release(table, hash_tables);
}

static int start(const char *options)
{
	struct htally_opts opts = HTALLY_OPTS_INIT;
	struct htally_space *heap;
	char err[256] = "can't add the purposes";

	if (htally_opts_parse(&opts, options, err, sizeof(err)) ||
	    htally_new_explain(&opts, &tally, err, sizeof(err)) ||
	    htally_space_add(tally, "heap", 1, &heap) ||
	    htally_purpose_add(heap, "page-cache", &page_cache) ||
	    htally_purpose_add(heap, "sort-buffers", &sort_buffers) ||
	    htally_purpose_add(heap, "hash-tables", &hash_tables)) {
		fprintf(stderr, "oom: %s\n", err);
		return -1;
	}
	/* The purposes count just the chunks, so holders can be scaled to them. */
	htally_space_sampled(tally, heap,
			     HTALLY_SAMPLED_LIVE | HTALLY_SAMPLED_ALLOCATED);
	htally_count_map(heap, LIMIT_BYTES);
	htally_thread_init(&thread, tally);
	return 0;
}

int main(int argc, char **argv)
{
	static struct chunk *pages;

	if (start(argc > 1 ? argv[1] : NULL))
		return 1;
	for (int i = 0; i < 2048; i++)
		grow(&pages, page_cache);
	for (int i = 0; i < 20; i++) {
		sort_rows(1024);
		hash_join(256);
	}
	hash_join(100000); /* a join that lacks its condition */
	return 0;
}

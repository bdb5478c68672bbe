// SPDX-License-Identifier: MIT
/*
 * SQLite's page cache, wrapped. A cache evicts and recycles pages without
 * telling its caller, so after each call that may change its size we ask for
 * that size and count the difference. SQLite never uses one cache from two
 * threads at once.
 */
#include "hosts/sqlite/adapter.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Page sizes are the powers of two from 512 to 65536. */
#define MIN_PAGE_BYTES 512
#define PAGE_SIZES 8
#define DEFAULT_PAGE_BYTES 4096

/* A space has one unit, so each page size in use gets its own. */
struct page_space {
	struct htally_space *space;
	struct htally_purpose *file;
	struct htally_purpose *memory;
};

struct cache {
	sqlite3_pcache *inner;
	struct htally_purpose *bytes;
	struct htally_space *space; /* NULL if the pages can't be counted */
	struct htally_purpose *pages;
	int counted;
};

static sqlite3_pcache_methods2 inner;
static struct htally *instance;
static struct htally_gauge *uncounted_gauge;

static pthread_mutex_t spaces_lock = PTHREAD_MUTEX_INITIALIZER;
static struct page_space spaces[PAGE_SIZES];
static int64_t uncounted;

static int page_space_add(struct page_space *ps, int page_bytes)
{
	char name[32];
	int err = 0;

	snprintf(name, sizeof(name), "pages-%d", page_bytes);
	if (!ps->space)
		err = htally_space_add(instance, name, page_bytes, &ps->space);
	for (int use = HTALLY_SQLITE_FILE_CACHE;
	     !err && use <= HTALLY_SQLITE_MEMORY_CACHE; use++)
		err = htally_space_nest(ps->space, htally_sqlite_purpose(use));
	if (!err && !ps->file)
		err = htally_purpose_add(ps->space, "file", &ps->file);
	if (!err && !ps->memory)
		err = htally_purpose_add(ps->space, "memory", &ps->memory);
	return err;
}

static int page_space_get(int page_bytes, struct page_space **out)
{
	for (int i = 0; i < PAGE_SIZES; i++) {
		if (MIN_PAGE_BYTES << i == page_bytes) {
			*out = &spaces[i];
			return page_space_add(*out, page_bytes);
		}
	}
	return -EINVAL;
}

/* A full instance must not fail the host's query, so the loss is shown. */
static void cache_classify(struct cache *cache, int page_bytes, bool file)
{
	struct page_space *ps;

	pthread_mutex_lock(&spaces_lock);
	if (page_space_get(page_bytes, &ps)) {
		htally_gauge_set(uncounted_gauge, ++uncounted);
	} else {
		cache->space = ps->space;
		cache->pages = file ? ps->file : ps->memory;
	}
	pthread_mutex_unlock(&spaces_lock);
}

static void cache_count(struct cache *cache, int pages)
{
	const int more = pages - cache->counted;

	if (!more || !cache->space)
		return;
	cache->counted = pages;
	if (more > 0) {
		htally_count_map(cache->space, more);
		htally_count_alloc_batch(cache->pages, more, more);
	} else {
		htally_count_free_batch(cache->pages, -more, -more);
		htally_count_unmap(cache->space, -more);
	}
}

/* Brackets a call into the cache underneath. */
static struct htally_purpose *cache_enter(const struct cache *cache)
{
	struct htally_purpose *before = htally_sqlite_current;

	htally_sqlite_current = cache->bytes;
	return before;
}

static void cache_leave(struct cache *cache, struct htally_purpose *before)
{
	htally_sqlite_current = before;
	cache_count(cache, inner.xPagecount(cache->inner));
}

static sqlite3_pcache *cache_create(int page_bytes, int extra, int purgeable)
{
	const struct cache blank = {
		.bytes = htally_sqlite_purpose(
			purgeable ? HTALLY_SQLITE_FILE_CACHE :
				    HTALLY_SQLITE_MEMORY_CACHE),
	};
	struct htally_purpose *before = cache_enter(&blank);
	/* Not from SQLite, whose figures and heap limit are the program's. */
	struct cache *cache = malloc(sizeof(*cache));

	if (!cache)
		goto out;
	*cache = blank;
	cache->inner = inner.xCreate(page_bytes, extra, purgeable);
	if (!cache->inner) {
		free(cache);
		cache = NULL;
		goto out;
	}
	cache_classify(cache, page_bytes, purgeable);
out:
	htally_sqlite_current = before;
	return (sqlite3_pcache *)cache;
}

static void cache_set_size(sqlite3_pcache *handle, int pages)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);

	inner.xCachesize(cache->inner, pages);
	cache_leave(cache, before);
}

static int cache_page_count(sqlite3_pcache *handle)
{
	return inner.xPagecount(((struct cache *)handle)->inner);
}

static sqlite3_pcache_page *cache_fetch(sqlite3_pcache *handle,
					unsigned int key, int create)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);
	sqlite3_pcache_page *page = inner.xFetch(cache->inner, key, create);

	cache_leave(cache, before);
	return page;
}

static void cache_unpin(sqlite3_pcache *handle, sqlite3_pcache_page *page,
			int discard)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);

	inner.xUnpin(cache->inner, page, discard);
	cache_leave(cache, before);
}

static void cache_rekey(sqlite3_pcache *handle, sqlite3_pcache_page *page,
			unsigned int old_key, unsigned int new_key)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);

	inner.xRekey(cache->inner, page, old_key, new_key);
	cache_leave(cache, before);
}

static void cache_truncate(sqlite3_pcache *handle, unsigned int limit)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);

	inner.xTruncate(cache->inner, limit);
	cache_leave(cache, before);
}

static void cache_shrink(sqlite3_pcache *handle)
{
	struct cache *cache = (struct cache *)handle;
	struct htally_purpose *before = cache_enter(cache);

	inner.xShrink(cache->inner);
	cache_leave(cache, before);
}

static void cache_destroy(sqlite3_pcache *handle)
{
	struct cache *cache = (struct cache *)handle;

	cache_count(cache, 0);
	inner.xDestroy(cache->inner);
	free(cache);
}

int htally_sqlite_pages_register(struct htally *tally)
{
	struct page_space *ps;
	int err;

	instance = tally;
	uncounted = 0;
	memset(spaces, 0, sizeof(spaces));
	err = page_space_get(DEFAULT_PAGE_BYTES, &ps);
	if (err)
		return err;
	return htally_gauge_add(tally, "uncounted-caches", &uncounted_gauge);
}

void htally_sqlite_pages_wrap(void)
{
	sqlite3_pcache_methods2 outer;

	sqlite3_config(SQLITE_CONFIG_GETPCACHE2, &inner);
	outer = inner;
	outer.xCreate = cache_create;
	outer.xCachesize = cache_set_size;
	outer.xPagecount = cache_page_count;
	outer.xFetch = cache_fetch;
	outer.xUnpin = cache_unpin;
	outer.xRekey = cache_rekey;
	outer.xTruncate = cache_truncate;
	outer.xDestroy = cache_destroy;
	outer.xShrink = cache_shrink;
	sqlite3_config(SQLITE_CONFIG_PCACHE2, &outer);
}

void htally_sqlite_pages_unwrap(void)
{
	sqlite3_config(SQLITE_CONFIG_PCACHE2, &inner);
}

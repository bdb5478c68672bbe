// SPDX-License-Identifier: MIT
/* The pprof format: a gzipped perftools.profiles.Profile, from profile.proto. */
#include <string.h>

#include "export/format/protobuf.h"
#include "tools/export/format.h"
#include "tools/profile/garbage.h"
#include "tools/profile/gzip.h"
#include "tools/profile/notes.h"
#include "tools/profile/profile.h"
#include "tools/profile/whole.h"
#include "tools/tree/merge.h"
#include "tools/util/cli.h"

enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE = 2,
	PROFILE_MAPPING = 3,
	PROFILE_LOCATION = 4,
	PROFILE_FUNCTION = 5,
	PROFILE_STRING = 6,
	PROFILE_TIME = 9,
	PROFILE_PERIOD_TYPE = 11,
	PROFILE_PERIOD = 12,
	PROFILE_COMMENT = 13,
	PROFILE_DEFAULT_TYPE = 14,
};

enum {
	SAMPLE_LOCATION = 1,
	SAMPLE_VALUE,
	SAMPLE_LABEL
};

enum {
	MAPPING_ID = 1,
	MAPPING_START,
	MAPPING_LIMIT,
	MAPPING_OFFSET,
	MAPPING_FILE,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};

enum {
	LOCATION_ID = 1,
	LOCATION_MAPPING,
	LOCATION_ADDRESS,
	LOCATION_LINE
};
enum {
	LINE_FUNCTION = 1,
	LINE_NUMBER
};
enum {
	FUNCTION_ID = 1,
	FUNCTION_NAME,
	FUNCTION_SYSTEM_NAME,
	FUNCTION_FILE
};

#define FLUSH_SIZE (1 << 16)
#define PAGE_MASK UINT64_C(4095)
/* pprof prints every comment above each report. */
#define TREE_NOTES_MAX 10

struct writer {
	struct gzip gzip;
	/* Fields may come in any order, so tables grow beside an open message. */
	struct htally_pb body;
	struct htally_pb strings;
	struct htally_pb tables;
	struct map string_ids;
	struct map function_ids;
	struct map
		mapping_ids; /* of one host, whose modules' addresses may come again */
	struct symbols *symbols;
	const struct export_job *job;
	bool past; /* it shows a moment before the end */
	/* Of earlier hosts. */
	uint64_t locations;
	uint64_t mappings;
	size_t notes;
	double carries[4];
};

static void flush(struct writer *writer, struct htally_pb *pb)
{
	if (pb->error && !writer->gzip.error)
		writer->gzip.error = pb->error;
	gzip_write(&writer->gzip, pb->data, pb->used);
	pb->used = 0;
}

/* Numbers keys from 1. Returns true if this one is new. */
static bool number(struct map *ids, struct map_words key, uint64_t *id)
{
	const size_t before = ids->count;

	*id = map_number(ids, MAP_KEY(key)) + 1;
	return ids->count != before;
}

static uint64_t string_id(struct writer *writer, const char *text)
{
	const char *own = symbols_intern(writer->symbols, text);
	uint64_t id;

	if (number(&writer->string_ids,
		   (struct map_words){ .a = (uintptr_t)own }, &id))
		htally_pb_string(&writer->strings, PROFILE_STRING, own);
	return id - 1;
}

static void put_string(struct writer *writer, struct htally_pb *pb,
		       uint32_t field, const char *text)
{
	htally_pb_uint(pb, field, string_id(writer, text));
}

/* A ValueType, or a Label. */
static void put_pair(struct writer *writer, uint32_t field, const char *first,
		     const char *second)
{
	const size_t mark = htally_pb_begin(&writer->body, field);

	put_string(writer, &writer->body, 1, first);
	put_string(writer, &writer->body, 2, second);
	htally_pb_end(&writer->body, mark);
}

static void put_label(struct writer *writer, const char *key, const char *value)
{
	if (*value)
		put_pair(writer, SAMPLE_LABEL, key, value);
}

/* A sample's values, in the order of put_types(). */
struct values {
	const struct htally_site *site;
	double of[4];
};

static void put_sample(struct writer *writer, struct profile *profile,
		       const struct values *values, const char *host)
{
	const struct htally_site *site = values->site;
	struct htally_pb *pb = &writer->body;
	const struct profile_location *const *stack;
	const size_t depth = profile_stack(profile, site, &stack);
	const size_t sample = htally_pb_begin(pb, PROFILE_SAMPLE);
	size_t list = htally_pb_begin(pb, SAMPLE_LOCATION);

	for (size_t i = 0; i < depth; i++)
		htally_pb_varint(pb, writer->locations + stack[i]->id);
	htally_pb_end(pb, list);
	list = htally_pb_begin(pb, SAMPLE_VALUE);
	for (size_t i = 0; i < ARRAY_SIZE(values->of); i++)
		htally_pb_varint(
			pb, whole_number(values->of[i], &writer->carries[i]));
	htally_pb_end(pb, list);
	put_label(writer, "space", site->space);
	put_label(writer, "purpose", site->purpose);
	put_label(writer, "type", site->type);
	put_label(writer, "label", site->label);
	put_label(writer, "host", host);
	htally_pb_end(pb, sample);
	if (pb->used >= FLUSH_SIZE)
		flush(writer, pb);
}

static void gather(struct map *sites, const struct heap *heap, size_t column)
{
	for (size_t i = 0; i < heap->count; i++) {
		const struct share *share = &heap->shares[i];
		const struct map_words key = { .a = (uintptr_t)share->site };
		struct values *values = map_get(sites, MAP_KEY(key));

		if (!values)
			values = map_add(sites, MAP_KEY(key), sizeof(*values));
		values->site = share->site;
		values->of[column] += share->objects;
		values->of[column + 1] += share->bytes;
	}
}

/* What had been allocated by a past moment is not known, and is left at 0. */
static void put_samples(struct writer *writer, struct profile *profile,
			struct heap_query query, const char *host)
{
	struct heap allocated = { 0 }, held;
	struct map sites = { 0 };

	query.labels = true;
	heap_read(&held, profile->recording, &query);
	query.view = HTALLY_VIEW_ALLOCATED;
	if (!writer->past)
		heap_read(&allocated, profile->recording, &query);
	gather(&sites, &allocated, 0);
	gather(&sites, &held, 2);
	for (size_t i = 0; i < sites.count && !writer->gzip.error; i++)
		put_sample(writer, profile, sites.entries[i]->value, host);
	map_free(&sites);
	heap_free(&allocated);
	heap_free(&held);
}

static uint64_t function_id(struct writer *writer, const struct symbol *symbol)
{
	const struct map_words key = { (uintptr_t)symbol->name,
				       (uintptr_t)symbol->system_name,
				       (uintptr_t)symbol->file };
	struct htally_pb *pb = &writer->tables;
	uint64_t id;
	size_t mark;

	if (!number(&writer->function_ids, key, &id))
		return id;
	mark = htally_pb_begin(pb, PROFILE_FUNCTION);
	htally_pb_uint(pb, FUNCTION_ID, id);
	put_string(writer, pb, FUNCTION_NAME, symbol->name);
	/* Given the same name twice, pprof would cut "<module>" down to "". */
	if (symbol->name != symbol->system_name || !strpbrk(symbol->name, "<("))
		put_string(writer, pb, FUNCTION_SYSTEM_NAME,
			   symbol->system_name);
	put_string(writer, pb, FUNCTION_FILE, symbol->file);
	htally_pb_end(pb, mark);
	return id;
}

/*
 * Every mapping claims to be symbolized. Otherwise pprof would look addresses
 * up in whatever file has the name now, even one that we found to have changed.
 */
static void put_mapping(struct writer *writer, uint64_t id,
			const struct htally_module *module,
			struct symbol_segment text)
{
	const uint64_t lead = text.address & PAGE_MASK;
	struct htally_pb *pb = &writer->tables;
	const size_t mark = htally_pb_begin(pb, PROFILE_MAPPING);
	uint64_t start = module->start, end = module->end;

	/* pprof expects the mapping of the code, as the kernel lists it. */
	if (text.size) {
		start = module->bias + text.address - lead;
		end = htally_align(start + lead + text.size, PAGE_MASK + 1);
	}
	htally_pb_uint(pb, MAPPING_ID, id);
	htally_pb_uint(pb, MAPPING_START, start);
	htally_pb_uint(pb, MAPPING_LIMIT, end);
	htally_pb_uint(pb, MAPPING_OFFSET, text.offset - lead);
	put_string(writer, pb, MAPPING_FILE, module->path);
	put_string(writer, pb, MAPPING_BUILD_ID, module->build_id);
	for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES;
	     flag++)
		htally_pb_uint(pb, flag, 1);
	htally_pb_end(pb, mark);
}

static uint64_t mapping_id(struct writer *writer, struct profile *profile,
			   const struct htally_module *module)
{
	uint64_t id;
	const bool fresh =
		number(&writer->mapping_ids,
		       (struct map_words){ .a = (uintptr_t)module }, &id);

	id += writer->mappings;
	if (fresh)
		put_mapping(writer, id, module, profile_text(profile, module));
	return id;
}

static void put_location(struct writer *writer, struct profile *profile,
			 const struct profile_location *location)
{
	struct htally_pb *pb = &writer->body;
	const size_t mark = htally_pb_begin(pb, PROFILE_LOCATION);

	htally_pb_uint(pb, LOCATION_ID, writer->locations + location->id);
	if (location->module)
		htally_pb_uint(pb, LOCATION_MAPPING,
			       mapping_id(writer, profile, location->module));
	htally_pb_uint(pb, LOCATION_ADDRESS, location->address);
	for (size_t i = 0; i < location->chain->count; i++) {
		const struct symbol *symbol = &location->chain->items[i];
		const size_t line = htally_pb_begin(pb, LOCATION_LINE);

		htally_pb_uint(pb, LINE_FUNCTION, function_id(writer, symbol));
		htally_pb_uint(pb, LINE_NUMBER, symbol->line);
		htally_pb_end(pb, line);
	}
	htally_pb_end(pb, mark);
}

static void put_comment(struct writer *writer, const char *host,
			const char *text)
{
	char *comment = cli_format("%s%s%s", host, *host ? ": " : "", text);

	put_string(writer, &writer->body, PROFILE_COMMENT, comment);
	free(comment);
}

static void put_bias(struct writer *writer, const char *bias)
{
	char *words;

	if (!bias)
		return;
	words = profile_bias_words(bias);
	put_comment(writer, "", words);
	free(words);
}

static void put_notes(struct writer *writer,
		      const struct htally_recording *recording,
		      const struct heap_query *query, const char *host)
{
	const struct garbage_words words = garbage_words_for(recording, query);
	struct profile_notes notes;

	/* A tree's summary has that. */
	if (*words.text && !writer->job->tree)
		put_comment(writer, "inuse values", words.text);
	profile_notes_read(&notes, recording);
	for (size_t i = 0; i < notes.count; i++)
		if (!writer->job->tree || writer->notes++ < TREE_NOTES_MAX)
			put_comment(writer, host, notes.lines[i]);
}

static void put_host(struct profile *profile, const struct heap_query *query,
		     void *arg)
{
	struct writer *writer = arg;
	const struct htally_recording *recording = profile->recording;
	const char *program = htally_recording_host(recording)->program;
	const char *name = writer->job->tree || writer->job->by_process ?
				   export_process(profile) :
				   "";
	const struct htally_module *module;

	/* pprof takes the first mapping for the program. */
	for (size_t i = 0; (module = htally_recording_module(recording, i));
	     i++)
		if (!strcmp(module->path, program))
			mapping_id(writer, profile, module);
	put_samples(writer, profile, *query, name);
	for (size_t i = 0; i < profile->location_count; i++)
		put_location(writer, profile, profile->locations[i]);
	put_notes(writer, recording, query, name);
	writer->locations += profile->location_count;
	writer->mappings += writer->mapping_ids.count;
	map_free(&writer->mapping_ids);
}

/* As in Go's heap profiles, so that tools and merges treat them alike. */
static void put_types(struct writer *writer)
{
	string_id(writer, "");
	put_pair(writer, PROFILE_SAMPLE_TYPE, "alloc_objects", "count");
	put_pair(writer, PROFILE_SAMPLE_TYPE, "alloc_space", "bytes");
	put_pair(writer, PROFILE_SAMPLE_TYPE, "inuse_objects", "count");
	put_pair(writer, PROFILE_SAMPLE_TYPE, "inuse_space", "bytes");
	put_pair(writer, PROFILE_PERIOD_TYPE, "space", "bytes");
	put_string(writer, &writer->body, PROFILE_DEFAULT_TYPE,
		   writer->job->heap.view == HTALLY_VIEW_ALLOCATED ?
			   "alloc_space" :
			   "inuse_space");
	if (writer->job->heap.view == HTALLY_VIEW_PEAK)
		put_comment(writer, "",
			    "inuse values are those at the heap's peak");
	if (writer->past)
		put_comment(writer, "",
			    "this is a past moment, which has no alloc values");
}

/* @ns is since the start of @target. Of several hosts, the first speaks for all. */
static void put_summary(struct writer *writer, const struct target *target,
			uint64_t ns)
{
	const struct htally_host *host = target_host(target);

	htally_pb_uint(&writer->body, PROFILE_TIME, host->started_ns + ns);
	htally_pb_uint(&writer->body, PROFILE_PERIOD,
		       htally_snapshot_stat(&target->recording->current,
					    HTALLY_STAT_SAMPLE_BYTES));
	/* An interpreter's stacks pass through no module, but pprof wants one. */
	if (!writer->mappings)
		put_mapping(writer, 1,
			    &(struct htally_module){ .path = host->program },
			    (struct symbol_segment){ 0 });
}

static void put_own_summary(struct writer *writer, const struct target *target)
{
	const struct htally_moment *moment = writer->job->heap.moment;

	put_bias(writer, htally_recording_bias(target->recording));
	put_summary(writer, target,
		    moment ? moment->time_ns :
			     htally_snapshot_stat(&target->recording->current,
						  HTALLY_STAT_TIME_NS));
}

static void put_tree_summary(struct writer *writer, const struct tree *tree)
{
	char *text = merge_coverage(tree, writer->job->tour);

	put_summary(writer, tree->members->target,
		    MIN_OF(writer->job->at_ns, tree->last_ns));
	put_comment(writer, "", text);
	free(text);
	put_bias(writer, tree->bias);
	if (writer->notes <= TREE_NOTES_MAX)
		return;
	text = cli_format("%zu more notes on single processes are left out",
			  writer->notes - TREE_NOTES_MAX);
	put_comment(writer, "", text);
	free(text);
}

static int finish(struct writer *writer)
{
	struct htally_pb *parts[] = { &writer->body, &writer->tables,
				      &writer->strings };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		flush(writer, parts[i]);
		htally_pb_free(parts[i]);
	}
	map_free(&writer->string_ids);
	map_free(&writer->function_ids);
	return gzip_finish(&writer->gzip);
}

static int write_pprof(const struct export_job *job, struct output *out)
{
	struct writer writer = {
		.symbols = job->symbols,
		.job = job,
		.past = job->tree ? job->at_ns != TOUR_LAST :
				    !!job->heap.moment,
	};
	struct heap_query held = job->heap;
	const char *warning;

	gzip_start(&writer.gzip, out->fd);
	put_types(&writer);
	/* Each sample has what was allocated too. */
	if (held.view == HTALLY_VIEW_ALLOCATED)
		held.view = VIEW_HELD;
	export_profiles(job, &held, put_host, &writer);
	if (job->target)
		put_own_summary(&writer, job->target);
	else if (job->tree->count)
		put_tree_summary(&writer, job->tree);
	for (size_t i = 0; (warning = symbols_warning(job->symbols, i)); i++)
		put_comment(&writer, "", warning);
	return finish(&writer);
}

const struct format pprof_format = {
	.name = "pprof",
	.summary = "the heap profile, for pprof and its viewers",
	.suffix = ".pb.gz",
	.load = HTALLY_LOAD_PROFILE,
	.binary = true,
	.profiles = true,
	.write = write_pprof,
};

// SPDX-License-Identifier: MIT
#include "tools/export/format.h"

#include <heaptally/export.h>

#include "export/format/format.h"
#include "tools/util/cli.h"

/* The members of a tree, of which one at a time is loaded. */
struct turns {
	const struct export_job *job;
	const struct member **members;
	const struct htally_recording **recordings;
	const struct member *loaded;
};

static bool take_turn(size_t index, void *arg)
{
	struct turns *turns = arg;

	if (turns->loaded)
		tree_unload(turns->loaded);
	turns->loaded = turns->members[index];
	if (!tree_load(turns->job->tree, turns->loaded,
		       turns->job->format->load))
		return false;
	turns->recordings[index] = turns->loaded->target->recording;
	return true;
}

static int write_tree(const struct export_job *job, struct output *out)
{
	const struct tree *tree = job->tree;
	struct turns turns = {
		.job = job,
		.members =
			cli_resize(NULL, tree->count, sizeof(struct member *)),
		.recordings = cli_resize(NULL, tree->count,
					 sizeof(struct htally_recording *)),
	};
	struct htally_hosts hosts = { turns.recordings, 0, take_turn, &turns };
	struct htally_text text;
	char buf[65536];
	int ret;

	for (size_t i = 0; i < tree->count; i++) {
		turns.members[hosts.count] = &tree->members[i];
		turns.recordings[hosts.count] =
			tree->members[i].target->recording;
		hosts.count += !tree->members[i].lost;
	}
	htally_text_to_fd(&text, out->fd, buf, sizeof(buf));
	ret = htally_export_of(job->format->library)->print(&text, &hosts);
	free(turns.members);
	free(turns.recordings);
	return ret ? ret : htally_text_finish(&text);
}

static int write_library(const struct export_job *job, struct output *out)
{
	const struct htally_recording *recording;

	if (job->tree)
		return write_tree(job, out);
	if (job->at.snap)
		return htally_snapshot_write(job->at.snap, job->format->library,
					     out->fd);
	recording = job->target->recording;
	return htally_recording_write(&recording, 1, job->format->library,
				      out->fd);
}

void export_profiles(const struct export_job *job,
		     const struct heap_query *heap,
		     void (*visit)(struct profile *profile,
				   const struct heap_query *heap, void *arg),
		     void *arg)
{
	struct tour *tour = job->tour;
	struct profile profile;

	if (job->tree)
		tour_start(tour, job->tree, heap, job->at_ns);
	for (bool first = true; job->tree ? tour_next(tour) : first;
	     first = false) {
		const struct target *target =
			job->tree ? tour->member->target : job->target;

		profile_init(&profile, job->symbols, target->recording,
			     target->pid);
		profile.trim = job->trim;
		visit(&profile, job->tree ? &tour->query : heap, arg);
		profile_exit(&profile);
	}
}

const char *export_process(const struct profile *profile)
{
	const struct htally_host *host =
		htally_recording_host(profile->recording);
	char *name = cli_format("%s:%u", host->name, host->pid);
	const char *own = symbols_intern(profile->symbols, name);

	free(name);
	return own;
}

static const struct format *const own[] = {
#define FORMAT(name) &name##_format,
#include "tools/export/formats.def"
#undef FORMAT
};

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a term of a sum */
#define ONE_MORE(value, name, arg) 1 +
#define LIBRARY_FORMATS (HTALLY_FORMATS(ONE_MORE, ONE_MORE, 0) 0)

const struct format *format_at(size_t index)
{
	static struct format library[LIBRARY_FORMATS];
	const struct htally_export *export;

	if (index >= LIBRARY_FORMATS) {
		index -= LIBRARY_FORMATS;
		return index < ARRAY_SIZE(own) ? own[index] : NULL;
	}
	export = htally_export_of(index);
	library[index] = (struct format){
		.name = export->name,
		.summary = export->summary,
		.suffix = export->suffix,
		.load = export->load,
		.binary = export->binary,
		.library = index,
		.write = write_library,
	};
	return &library[index];
}

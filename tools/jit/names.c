// SPDX-License-Identifier: MIT
#include "tools/jit/names.h"

#include <inttypes.h>

#include "export/read/pins.h"
#include "stats/mappings/look.h"
#include "tools/jit/find.h"
#include "tools/jit/lines.h"
#include "tools/profile/frames.h"
#include "tools/util/cli.h"

/* One pass over a map. */
struct reading {
	struct jit_lines lines;
	uint64_t
		last_bytecode; /* the hash of the entry before, if it was such */
	bool v8;
	bool native_bytecode;
};

#define warn(names, ...)                                                       \
	((names)->warnings[(names)->warning_count++] = cli_format(__VA_ARGS__))

/*
 * With --interpreted-frames-native-stack, V8 gives each function that it
 * interprets a stub, and lists that under the same text next to its bytecode.
 */
static void note_bytecode(struct reading *reading, const char *text)
{
	const uint64_t before = reading->last_bytecode;

	reading->last_bytecode = 0;
	if (reading->native_bytecode || !jit_is_bytecode(text))
		return;
	reading->v8 = true;
	reading->last_bytecode = map_hash(text, strlen(text));
	reading->native_bytecode =
		reading->last_bytecode == before || !strchr(text, '~');
}

static void conclude(struct jit_names *names, const struct reading *reading,
		     const char *path)
{
	const bool unnamed = names->claims.unnamed;

	names->mapped = true;
	names->lacks_interpreted = reading->v8 && !reading->native_bytecode;
	if (unnamed && reading->lines.bad)
		warn(names,
		     "%s lacks some frames' code, and has %" PRIu64
		     " line%s not of the form START SIZE NAME",
		     path, reading->lines.bad,
		     reading->lines.bad > 1 ? "s" : "");
	else if (unnamed)
		warn(names,
		     "%s lacks some frames' code, so they stay addresses",
		     path);
	if (names->claims.reused)
		warn(names,
		     "%s has several functions at some addresses, and no times; such a frame is named 'one or another'",
		     path);
	if (names->lacks_interpreted)
		warn(names,
		     "node ran without --interpreted-frames-native-stack, so a function that was not yet compiled has no name, and its caller may be blamed");
}

static void read_map(struct jit_names *names, const struct jit_map *map,
		     const struct htally_host_section *host)
{
	struct reading reading = {
		.lines.file = map->file,
		.lines.left = map->size,
		.lines.finished =
			host->exited && !(host->flags & HTALLY_HOST_ABRUPT),
	};
	const struct jit_lines *entry = &reading.lines;
	bool fits = true;

	while (fits && jit_lines_next(&reading.lines)) {
		note_bytecode(&reading, entry->text);
		fits = jit_claims_add(&names->claims, entry->start, entry->end,
				      entry->text);
	}
	/* The part that was not read may have other names for the same code. */
	if (!fits || ferror(map->file)) {
		warn(names, "%s %s, so it is not used", map->path,
		     fits ? "can't be read to its end" :
			    "has too many entries that overlap");
		return;
	}
	jit_claims_settle(&names->claims, reading.v8);
	conclude(names, &reading, map->path);
}

static void note_supplied(uint64_t frame, void *found)
{
	*(bool *)found |= htally_frame_module(frame) > HTALLY_MODULES_MAX;
}

/* Then the script has its names already, and a map would add little. */
static bool host_supplies_frames(const struct htally_recording *recording)
{
	bool found = false;

	frames_visit(recording, note_supplied, &found);
	return found;
}

/* It differs for a live host's next reading, and when more has been loaded. */
static struct map_words version_of(const struct htally_recording *recording)
{
	const struct htally_snapshot *now = &recording->current;
	const struct htally_loaded_profile *loaded = recording->profile;

	return (struct map_words){
		htally_snapshot_stat(now, HTALLY_STAT_TIME_NS),
		htally_snapshot_stat(now, HTALLY_STAT_ALLOC_SAMPLES),
		1 + (loaded ? loaded->site_count + loaded->origin_count : 0) +
			(recording->pins ? recording->pins->site_count : 0),
	};
}

bool jit_names_update(struct jit_names *names,
		      const struct htally_recording *recording, pid_t pid)
{
	const struct map_words version = version_of(recording);
	struct jit_map map;

	if (!memcmp(&version, &names->version, sizeof(version)))
		return false;
	jit_names_free(names);
	names->version = version;
	map = jit_map_find(recording, pid);
	if (map.file) {
		jit_claims_start(&names->claims, recording);
		read_map(names, &map, &recording->host_section);
		fclose(map.file);
	} else if (map.refusal) {
		warn(names, "%s; generated code has no names", map.refusal);
	} else if (!host_supplies_frames(recording) &&
		   !htally_spaces_are_apart(&recording->current)) {
		warn(names,
		     "%s has frames in no module, as a JIT's are, and no /tmp/perf-PID.map to name them; a runtime writes that when asked, as node does with --perf-basic-prof",
		     basename(recording->host.program));
	}
	free(map.path);
	free(map.refusal);
	return true;
}

void jit_names_free(struct jit_names *names)
{
	for (size_t i = 0; i < names->warning_count; i++)
		free(names->warnings[i]);
	jit_claims_free(&names->claims);
	*names = (struct jit_names){ 0 };
}

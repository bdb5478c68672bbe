// SPDX-License-Identifier: MIT
#include "export/read/reader.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "export/read/census-parse.h"
#include "export/read/mappings.h"

static int read_host(struct htally_recording *recording,
		     const struct htally_input *in)
{
	struct htally_host_section *raw = &recording->host_section;
	const int ret = htally_input_read(in, HTALLY_SECTION_HOST, 0, raw,
					  sizeof(*raw));

	if (ret)
		return ret;
	if (raw->name[sizeof(raw->name) - 1] ||
	    raw->program[sizeof(raw->program) - 1] || raw->exited > 1 ||
	    !raw->pid || raw->pid > INT32_MAX || !raw->gc_page_bytes)
		return htally_input_corrupt(
			in, "the host's description is damaged");
	return 0;
}

static int read_badge(struct htally_badge *badge, const struct htally_input *in)
{
	int ret = 0;

	if (htally_input_size(in, HTALLY_SECTION_HOST) >= HTALLY_HOST_BYTES)
		ret = htally_input_read(in, HTALLY_SECTION_HOST,
					HTALLY_BADGE_OFFSET, badge,
					sizeof(*badge));
	badge->title[sizeof(badge->title) - 1] = '\0';
	return ret;
}

static int load_host(struct htally_recording *recording,
		     const struct htally_input *in)
{
	const struct htally_host_section *raw = &recording->host_section;
	enum htally_host_state state = in->copied_state ?: HTALLY_HOST_LIVE;
	int ret = read_host(recording, in);

	if (!ret && in->fd >= 0)
		state = htally_host_state(raw, in->fd);
	/* It may have exited between that read and the test of its lock. */
	if (!ret && state == HTALLY_HOST_DIED)
		ret = read_host(recording, in);
	if (!ret)
		ret = read_badge(&recording->badge, in);
	recording->copied = in->copied_state;
	recording->host = (struct htally_host){
		.name = raw->name,
		.program = raw->program,
		.started_ns = raw->started_ns,
		.gc_page_bytes = raw->gc_page_bytes,
		.pid = raw->pid,
		.uid = raw->uid,
		.instance = raw->instance,
		.state = raw->exited ? HTALLY_HOST_EXITED : state,
		.signal = raw->signal,
		.rseq = raw->flags & HTALLY_HOST_RSEQ,
		.title = recording->badge.title,
		.group = recording->badge.group,
	};
	return ret;
}

/* After the counters, so that what they have inherited is known. */
static int load_lineage(struct htally_recording *recording,
			const struct htally_input *in)
{
	const size_t at = sizeof(struct htally_host_section);

	if (htally_input_size(in, HTALLY_SECTION_HOST) <
	    at + sizeof(recording->lineage))
		return 0;
	return htally_input_read(in, HTALLY_SECTION_HOST, at,
				 &recording->lineage,
				 sizeof(recording->lineage));
}

static int name_history(struct htally_recording *recording,
			const struct htally_input *in)
{
	for (size_t i = 0; i < recording->history_count; i++) {
		if (recording->history[i].count > recording->name_count)
			return htally_input_corrupt(
				in, "a snapshot has rows with no name");
		recording->history[i].names = recording->names;
		recording->history[i].outers = recording->outers;
	}
	return 0;
}

static int load_parts(struct htally_recording *recording,
		      const struct htally_input *in, uint32_t load)
{
	const bool tables = load & HTALLY_LOAD_TABLES;
	const bool profile = load & HTALLY_LOAD_PROFILE;
	int ret = load_host(recording, in);

	if (!ret && (load & HTALLY_LOAD_HISTORY))
		ret = htally_load_history(recording, in);
	if (!ret && (tables || (profile && (load & HTALLY_LOAD_CENSUS))))
		ret = htally_load_pins(recording, in);
	if (!ret && (tables || profile))
		ret = htally_load_mappings(recording, in);
	if (!ret && profile)
		ret = htally_load_profile(recording, in);
	if (!ret)
		ret = htally_load_names(recording, in);
	if (!ret)
		ret = htally_load_outers(recording, in);
	if (!ret)
		ret = htally_name_profile(recording, in);
	if (!ret && profile)
		ret = htally_name_pins(recording, in);
	if (!ret)
		ret = name_history(recording, in);
	if (!ret && (load & HTALLY_LOAD_CENSUS))
		ret = htally_load_census(recording, in);
	if (!ret)
		ret = htally_load_kinds(recording, in);
	if (!ret && (load & HTALLY_LOAD_CROSSINGS))
		ret = htally_load_crossings(recording, in);
	if (!ret && (load & HTALLY_LOAD_EVENTS))
		ret = htally_load_events(recording, in);
	if (!ret)
		ret = htally_load_current(recording, in);
	if (!ret)
		ret = load_lineage(recording, in);
	return ret ? ret : htally_cover_use(recording, in);
}

int htally_recording_load(struct htally_input *in, uint32_t load,
			  struct htally_recording **out)
{
	struct htally_recording *recording;
	int ret = htally_input_start(in);

	if (ret)
		return ret;
	recording = calloc(1, sizeof(*recording));
	if (!recording)
		return htally_input_no_memory(in);
	ret = load_parts(recording, in, load);
	if (ret)
		htally_recording_close(recording);
	else
		*out = recording;
	return ret;
}

int htally_recording_empty(const struct htally_input *in,
			   struct htally_recording **out)
{
	struct htally_recording *recording = calloc(1, sizeof(*recording));

	if (recording)
		recording->current.data =
			calloc(1, htally_snapshot_data_size(0));
	if (!recording || !recording->current.data) {
		free(recording);
		return htally_input_no_memory(in);
	}
	recording->host = (struct htally_host){
		.name = "",
		.program = "",
		.title = "",
		.gc_page_bytes = 1,
		.pid = (uint32_t)getpid(),
		.uid = geteuid(),
		.state = HTALLY_HOST_LIVE,
	};
	*out = recording;
	return 0;
}

int htally_recording_open(const char *path, uint32_t load,
			  struct htally_recording **out, char *err,
			  size_t err_size)
{
	struct htally_input in = { .error = { err, err_size } };
	int ret;

	if (!path || !out)
		return htally_fail(&in.error, -EINVAL, "an argument is NULL");
	ret = htally_input_open(&in, path, O_RDONLY);
	if (ret)
		return ret;
	ret = htally_recording_load(&in, load, out);
	close(in.fd);
	return ret;
}

void htally_recording_shed(struct htally_recording *recording)
{
	for (size_t i = 0; i < recording->history_count; i++)
		free(recording->history[i].data);
	free(recording->history);
	htally_free_mappings(recording->mappings);
	htally_free_pins(recording->pins);
	htally_free_profile(recording->profile);
	htally_census_free(recording->census);
	free(recording->events);
	recording->events = NULL;
	recording->event_count = 0;
	recording->history = NULL;
	recording->history_count = 0;
	recording->mappings = NULL;
	recording->pins = NULL;
	recording->profile = NULL;
	recording->census = NULL;
}

void htally_recording_close(struct htally_recording *recording)
{
	if (!recording)
		return;
	htally_recording_shed(recording);
	if (recording->attachment)
		recording->attachment->detach(recording->attachment);
	free(recording->file.path);
	free(recording->crossings);
	free(recording->current.data);
	free(recording->current.notes);
	free(recording->outers);
	free(recording->names);
	free(recording);
}

const struct htally_host *
htally_recording_host(const struct htally_recording *recording)
{
	return &recording->host;
}

const struct htally_snapshot *
htally_recording_current(const struct htally_recording *recording)
{
	return &recording->current;
}

const struct htally_snapshot *
htally_recording_history(const struct htally_recording *recording, size_t index)
{
	return index < recording->history_count ? &recording->history[index] :
						  NULL;
}

const struct htally_event *
htally_recording_event(const struct htally_recording *recording, size_t index)
{
	return index < recording->event_count ? &recording->events[index] :
						NULL;
}

uint64_t
htally_recording_events_missing(const struct htally_recording *recording)
{
	return recording->events_missing;
}

const struct htally_crossing *
htally_recording_crossing(const struct htally_recording *recording,
			  size_t index)
{
	return index < recording->crossing_count ?
		       &recording->crossings[index] :
		       NULL;
}

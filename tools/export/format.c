// SPDX-License-Identifier: MIT
/* The formats that the library writes. */
#include "tools/export/format.h"

#include <heaptally/export.h>

#include "tools/util/cli.h"

static int write_library(const struct export_job *job, struct output *out)
{
	const struct htally_recording **recordings =
		cli_resize(NULL, job->count, sizeof(struct htally_recording *));
	int ret;

	for (size_t i = 0; i < job->count; i++)
		recordings[i] = job->targets[i].recording;
	ret = htally_recording_write(recordings, job->count,
				     job->format->library, out->fd);
	free(recordings);
	return ret;
}

const struct format text_format = {
	.name = "text",
	.summary = "the current counters, as cat prints them",
	.library = HTALLY_FORMAT_TEXT,
	.write = write_library,
};

const struct format mpl_format = {
	.name = "mpl",
	.summary = "the history, as the MaPLe compiler's block log",
	.load = HTALLY_LOAD_HISTORY,
	.library = HTALLY_FORMAT_MPL,
	.write = write_library,
};

const struct format json_format = {
	.name = "json",
	.summary = "JSON Lines of the history and GC events",
	.suffix = ".jsonl",
	.load = HTALLY_LOAD_HISTORY | HTALLY_LOAD_EVENTS,
	.library = HTALLY_FORMAT_JSON,
	.write = write_library,
};

const struct format prometheus_format = {
	.name = "prometheus",
	.summary = "the current counters, for a textfile collector",
	.suffix = ".prom",
	.library = HTALLY_FORMAT_PROMETHEUS,
	.write = write_library,
};

const struct format perfetto_format = {
	.name = "perfetto",
	.summary = "a trace of the whole run, with collections",
	.suffix = ".pftrace",
	.load = HTALLY_LOAD_HISTORY | HTALLY_LOAD_EVENTS,
	.binary = true,
	.library = HTALLY_FORMAT_PERFETTO,
	.write = write_library,
};

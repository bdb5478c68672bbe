// SPDX-License-Identifier: MIT
#include "tools/export/format.h"

#include <heaptally/export.h>

#include "export/format/format.h"
#include "tools/util/cli.h"

static int write_library(const struct export_job *job, struct output *out)
{
	const struct htally_recording **recordings;
	int ret;

	if (job->at.snap)
		return htally_snapshot_write(job->at.snap, job->format->library,
					     out->fd);
	recordings =
		cli_resize(NULL, job->count, sizeof(struct htally_recording *));
	for (size_t i = 0; i < job->count; i++)
		recordings[i] = job->targets[i].recording;
	ret = htally_recording_write(recordings, job->count,
				     job->format->library, out->fd);
	free(recordings);
	return ret;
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

// SPDX-License-Identifier: MIT
/* Apart from prometheus.c, which neither allocates nor needs the reader. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "export/format/format.h"
#include "export/format/inherited.h"
#include "export/format/prometheus.h"

/* One series given twice would spoil a whole scrape. */
static bool repeats(const struct htally_prom_source *sources, size_t index)
{
	const struct htally_prom_source *last = &sources[index];

	for (size_t i = 0; i < index; i++)
		if (sources[i].host->pid == last->host->pid &&
		    !strcmp(sources[i].run, last->run) &&
		    !strcmp(sources[i].host->name, last->host->name))
			return true;
	return false;
}

static int print_recordings(struct htally_text *out,
			    const struct htally_hosts *hosts)
{
	struct htally_prom_source *sources =
		calloc(hosts->count + 1, sizeof(*sources));
	size_t kept = 0;

	if (!sources)
		return -ENOMEM;
	for (size_t i = 0; i < hosts->count; i++) {
		const struct htally_recording *recording = hosts->recordings[i];
		struct htally_prom_source *source = &sources[kept];

		source->snap = htally_recording_current(recording);
		source->host = htally_recording_host(recording);
		source->lineage = htally_hosts_lineage(hosts, i);
		htally_host_run(source->host, source->run);
		kept += !repeats(sources, kept);
	}
	htally_prom_print(out, sources, kept);
	free(sources);
	return 0;
}

const struct htally_export htally_export_prometheus = {
	.name = "prometheus",
	.summary = "the current counters, for a textfile collector",
	.suffix = ".prom",
	.print = print_recordings,
};

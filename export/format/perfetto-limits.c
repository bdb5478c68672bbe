// SPDX-License-Identifier: MIT
/* A host's crossings of limits in a Perfetto trace, as instants on one track. */
#include "export/format/figures.h"
#include "export/format/perfetto.h"

void htally_perfetto_limits(struct htally_perfetto *trace,
			    const struct htally_recording *recording)
{
	const struct htally_crossing *crossing;
	uint64_t track = 0;

	for (size_t i = 0; (crossing = htally_recording_crossing(recording, i));
	     i++) {
		if (!track)
			track = htally_perfetto_track(
				trace, HTALLY_PERFETTO_NAME("limits"), NULL);
		htally_perfetto_open(trace, track, crossing->time_ns,
				     HTALLY_PERFETTO_INSTANT, "limit");
		htally_perfetto_number(trace, "number", crossing->number);
		htally_perfetto_string(trace, "kind",
				       htally_row_kind_name(crossing->kind));
		htally_perfetto_string(trace, "space", crossing->space);
		htally_perfetto_string(trace, "name", crossing->name);
		htally_perfetto_number(trace, "limit",
				       (uint64_t)crossing->limit);
		htally_perfetto_number(trace, "live", (uint64_t)crossing->live);
		htally_perfetto_number(trace, "unit_bytes",
				       crossing->unit_bytes);
		htally_perfetto_close(trace);
	}
}

// SPDX-License-Identifier: MIT
/* Apart from mpl.c, which log-file links into every host. */
#include "export/format/format.h"

static int print_with(htally_printer_fn *print, struct htally_text *out,
		      const struct htally_hosts *hosts)
{
	for (size_t i = 0; i < hosts->count; i++) {
		const struct htally_recording *recording =
			htally_hosts_load(hosts, i);
		const struct htally_snapshot *snap;

		for (size_t at = 0;
		     recording &&
		     (snap = htally_recording_history(recording, at));
		     at++)
			print(out, snap);
	}
	return 0;
}

static int print_messages(struct htally_text *out,
			  const struct htally_hosts *hosts)
{
	return print_with(htally_printer_mpl(), out, hosts);
}

static int print_records(struct htally_text *out,
			 const struct htally_hosts *hosts)
{
	return print_with(htally_printer_mpl_record(), out, hosts);
}

const struct htally_export htally_export_mpl = {
	.name = "mpl",
	.summary = "the history, as the MaPLe compiler's block log",
	.load = HTALLY_LOAD_HISTORY,
	.print = print_messages,
};

const struct htally_export htally_export_mpl_record = {
	.name = "mpl-record",
	.summary =
		"the history, as that log's whole records, with their prefix",
	.load = HTALLY_LOAD_HISTORY,
	.print = print_records,
};

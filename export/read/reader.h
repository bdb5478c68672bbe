/* SPDX-License-Identifier: MIT */
/* A loaded recording. Each part has its loader, in a file of its own. */
#ifndef HTALLY_EXPORT_READ_READER_H
#define HTALLY_EXPORT_READ_READER_H

#include "export/read/input.h"
#include "export/record/host.h"
#include "stats/snapshot.h"

/* Something of the command's that must last as long as a recording. */
struct htally_attachment {
	void (*detach)(struct htally_attachment *attachment);
};

struct htally_recording {
	struct htally_host host;
	struct htally_host_section host_section;
	struct htally_lineage lineage; /* zero in older recordings */
	struct htally_badge badge;
	struct htally_name *names;
	struct htally_outers *outers; /* by id; NULL in older recordings */
	uint32_t name_count;
	struct htally_snapshot current;

	struct htally_snapshot *history;
	size_t history_count;

	struct htally_event *events;
	size_t event_count;
	uint64_t events_missing;
	struct htally_kind_table kinds;

	struct htally_crossing *crossings;
	size_t crossing_count;

	struct htally_loaded_profile *profile; /* or NULL */

	struct htally_census *census;
	bool takes_census;
	/* With both the census and the profile loaded; or NULL. */
	struct htally_loaded_pins *pins;
	struct htally_loaded_mappings *mappings; /* with the profile; or NULL */

	/* The file that it was read from. Only the command sets these. */
	struct {
		char *path; /* or NULL */
		uint64_t written_ns;
		uint32_t owner;
	} file;

	/* From a pack. A live host then is one that was running at the time. */
	bool copied;
	struct htally_attachment *attachment; /* or NULL */
};

/*
 * Beside the public flags: the pins and the mappings, even if the profile is not
 * loaded. Their stacks can't be named then.
 */
#define HTALLY_LOAD_TABLES (UINT32_C(1) << 31)

/* Loads from @in, which has its fd or memory, its size and its error. */
int htally_recording_load(struct htally_input *in, uint32_t load,
			  struct htally_recording **out);

/* Frees its history, events, profile and census, as if they were not loaded. */
void htally_recording_shed(struct htally_recording *recording);

/* One of this process, with no name, row or figure. @in gives its error. */
int htally_recording_empty(const struct htally_input *in,
			   struct htally_recording **out);

/*
 * In this order: names are read after all that refers to them, so that they
 * cover it, and the counters last, so that they are the newest.
 */
int htally_load_history(struct htally_recording *recording,
			const struct htally_input *in);
int htally_load_pins(struct htally_recording *recording,
		     const struct htally_input *in);
int htally_load_profile(struct htally_recording *recording,
			const struct htally_input *in);
int htally_load_names(struct htally_recording *recording,
		      const struct htally_input *in);
int htally_load_outers(struct htally_recording *recording,
		       const struct htally_input *in);
int htally_name_profile(struct htally_recording *recording,
			const struct htally_input *in);
int htally_name_pins(struct htally_recording *recording,
		     const struct htally_input *in);
int htally_load_events(struct htally_recording *recording,
		       const struct htally_input *in);
int htally_load_kinds(struct htally_recording *recording,
		      const struct htally_input *in);
int htally_load_crossings(struct htally_recording *recording,
			  const struct htally_input *in);
int htally_load_census(struct htally_recording *recording,
		       const struct htally_input *in);
int htally_load_current(struct htally_recording *recording,
			const struct htally_input *in);
/* After those: has each space's mapped row cover its use, if that lags. */
int htally_cover_use(struct htally_recording *recording,
		     const struct htally_input *in);

void htally_free_pins(struct htally_loaded_pins *pins);
void htally_free_profile(struct htally_loaded_profile *profile);

/* Whether the host reports its pages. */
int htally_census_probe(const struct htally_input *in, bool *enabled);

/* The most that the options can add up to. */
#define HTALLY_SPACES_MAX 1024
#define HTALLY_NAMES_MAX (65536 + 2 * HTALLY_SPACES_MAX + 2 * 4096)

#endif

/* SPDX-License-Identifier: MIT */
/* What a format defines. HTALLY_FORMATS in snapshot-inline.h lists them. */
#ifndef HTALLY_EXPORT_FORMAT_FORMAT_H
#define HTALLY_EXPORT_FORMAT_FORMAT_H

#include <heaptally/recording.h>

#include "lib/text.h"
#include "stats/snapshot.h"

/*
 * The hosts to print. Thousands of histories may not fit in memory, so a format
 * takes only names and current counters from the array, and asks for the rest.
 */
struct htally_hosts {
	const struct htally_recording *const *recordings;
	size_t count;
	/*
	 * NULL if all are loaded. It replaces recordings[index] with a loaded
	 * one, which lasts until the next call; or returns false to skip it.
	 */
	bool (*load)(size_t index, void *arg);
	void *arg;
};

/* Loaded with the format's flags; or NULL. */
static inline const struct htally_recording *
htally_hosts_load(const struct htally_hosts *hosts, size_t index)
{
	return !hosts->load || hosts->load(index, hosts->arg) ?
		       hosts->recordings[index] :
		       NULL;
}

struct htally_export {
	const char *name;    /* for the command's --format */
	const char *summary; /* for its --help */
	const char *suffix;  /* of a file name that implies it; or NULL */
	uint32_t load;	     /* the HTALLY_LOAD_* flags that it needs */
	bool binary;
	/* Returns 0 or -ENOMEM. */
	int (*print)(struct htally_text *out, const struct htally_hosts *hosts);
};

#define HTALLY_EXPORT_DECLARED(value, name, arg)                               \
	extern const struct htally_export htally_export_##name;
HTALLY_FORMATS(HTALLY_EXPORT_DECLARED, HTALLY_EXPORT_DECLARED, 0)

/* NULL past the last. */
const struct htally_export *htally_export_of(enum htally_format format);

#endif

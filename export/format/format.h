/* SPDX-License-Identifier: MIT */
/* What a format defines. HTALLY_FORMATS in snapshot-inline.h lists them. */
#ifndef HTALLY_EXPORT_FORMAT_FORMAT_H
#define HTALLY_EXPORT_FORMAT_FORMAT_H

#include <heaptally/recording.h>

#include "lib/text.h"
#include "stats/snapshot.h"

struct htally_export {
	const char *name;    /* for the command's --format */
	const char *summary; /* for its --help */
	const char *suffix;  /* of a file name that implies it; or NULL */
	uint32_t load;	     /* the HTALLY_LOAD_* flags that it needs */
	bool binary;
	/* Returns 0 or -ENOMEM. */
	int (*print)(struct htally_text *out,
		     const struct htally_recording *const *recordings,
		     size_t count);
};

#define HTALLY_EXPORT_DECLARED(value, name, arg)                               \
	extern const struct htally_export htally_export_##name;
HTALLY_FORMATS(HTALLY_EXPORT_DECLARED, HTALLY_EXPORT_DECLARED, 0)

/* NULL past the last. */
const struct htally_export *htally_export_of(enum htally_format format);

#endif

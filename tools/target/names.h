/* SPDX-License-Identifier: MIT */
/* What a file's name claims that it is. */
#ifndef HTALLY_TOOLS_TARGET_NAMES_H
#define HTALLY_TOOLS_TARGET_NAMES_H

#include <string.h>

#include "export/record/record.h"

static inline bool starts_with(const char *text, const char *start)
{
	return !strncmp(text, start, strlen(start));
}

static inline bool ends_with(const char *text, const char *end)
{
	const size_t len = strlen(text), end_len = strlen(end);

	return len >= end_len && !strcmp(text + len - end_len, end);
}

static inline bool named_as_recording(const char *name)
{
	return ends_with(name, HTALLY_RECORD_SUFFIX) ||
	       ends_with(name,
			 HTALLY_RECORD_SUFFIX HTALLY_RECORD_PREVIOUS_SUFFIX);
}

static inline bool named_as_draft(const char *leaf)
{
	return starts_with(leaf, HTALLY_RECORD_DRAFT_PREFIX);
}

#endif

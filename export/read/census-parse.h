/* SPDX-License-Identifier: MIT */
/* A census as readers have it, from an image that is not trusted. */
#ifndef HTALLY_EXPORT_READ_CENSUS_PARSE_H
#define HTALLY_EXPORT_READ_CENSUS_PARSE_H

#include "lib/error.h"
#include "stats/census/image.h"

/* Keeps nothing of @image. Returns 0, -EBADMSG or -ENOMEM. */
int htally_census_parse(const char *image, size_t size,
			const struct htally_error *error,
			struct htally_census **out);
void htally_census_free(struct htally_census *census);

/* Julia's layout has one object size to a page, so it can't hold such a one. */
bool htally_census_is_mixed(const struct htally_census *census);
/* Writes a file whole or not at all, where it is a regular one. */
int htally_census_save_json(const struct htally_census *census,
			    const char *path);

#endif

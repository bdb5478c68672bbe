/* SPDX-License-Identifier: MIT */
/* A finished analysis, for people or as JSON. */
#ifndef HTALLY_TOOLS_PAGES_PRINT_H
#define HTALLY_TOOLS_PAGES_PRINT_H

#include <stdio.h>

#include "tools/pages/pins.h"

/* Without @all, long lists and long names are cut. */
void pages_print_text(FILE *out, const struct analysis *analysis,
		      const struct page_source *source, bool all);
void pins_print_text(FILE *out, const struct pins *pins, bool all);
/* @pins is NULL, or has the other two. Returns 0 or the -errno of a write. */
int pages_print_json(int fd, const struct analysis *analysis,
		     const struct page_source *source, const struct pins *pins);

#endif

/* SPDX-License-Identifier: MIT */
/* A finished analysis, for people or as JSON. */
#ifndef HTALLY_TOOLS_PAGES_PRINT_H
#define HTALLY_TOOLS_PAGES_PRINT_H

#include <stdio.h>

#include "tools/pages/analysis.h"

/* Without @all, long lists and long names are cut. */
void pages_print_text(FILE *out, const struct analysis *analysis,
		      const struct page_source *source, bool all);
/* Returns 0 or the -errno of a write. */
int pages_print_json(int fd, const struct analysis *analysis,
		     const struct page_source *source);

#endif

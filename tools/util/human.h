/* SPDX-License-Identifier: MIT */
/* Values as people read them. */
#ifndef HTALLY_TOOLS_UTIL_HUMAN_H
#define HTALLY_TOOLS_UTIL_HUMAN_H

#include "lib/compiler.h"

/* Returned by value, so that human_size(n).text can be an argument. */
struct human {
	char text[32];
};

/* "512 B", "6.17 MiB", "-120 GiB". A double, since units x size may not fit. */
struct human human_size(double bytes);
/* As human_size(), with a plus sign if above 0. */
struct human human_change(double bytes);
/* "250us", "1.5s", "12min", "3.2h", "4.0d". */
struct human human_time(uint64_t ns);

/*
 * Copies @name with controls, direction overrides and bad UTF-8 as \ooo. If it
 * doesn't fit it ends in "...". @size is at least 4. Returns @buf.
 */
const char *human_name(char *buf, size_t size, const char *name);

#endif

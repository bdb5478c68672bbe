/* SPDX-License-Identifier: MIT */
/*
 * Whole names for functions that DWARF gives no linkage name. gcc leaves it out
 * for all that is local, so every lambda would be just "operator()".
 */
#ifndef HTALLY_TOOLS_PROFILE_QUALIFY_H
#define HTALLY_TOOLS_PROFILE_QUALIFY_H

#include <elfutils/libdw.h>

#include "tools/util/map.h"

/*
 * @function's name within its namespaces, classes and functions, such as
 * "shop::fill()::{lambda#2}::operator()"; or NULL if it has none. It is kept in
 * @known, which serves one file, and lasts until that is freed.
 */
const char *qualified_name(struct map *known, Dwarf_Die *function);

/* An attribute of @die, or of what it is an instance of; or NULL. */
const char *die_string(Dwarf_Die *die, unsigned int attribute);
const char *die_linkage_name(Dwarf_Die *die);

#endif

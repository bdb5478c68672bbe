/* SPDX-License-Identifier: MIT */
/* The compressed parts of an ELF file that libelf does not expand itself. */
#ifndef HTALLY_TOOLS_PROFILE_EXPAND_H
#define HTALLY_TOOLS_PROFILE_EXPAND_H

#include "tools/profile/object.h"

/* Each returns NULL, or words that follow "FILE has", such as "damaged X". */

/* Makes sections that zstd compressed look plain to libdw. */
const char *expand_zstd(struct object *object);
/* Opens the symbol table in @object's .gnu_debugdata, if it has one. */
const char *expand_debugdata(const struct object *object, struct object *mini);

#endif

/* SPDX-License-Identifier: MIT */
/* The exported symbols of a file with no section headers, as a loader finds them. */
#ifndef HTALLY_TOOLS_PROFILE_DYNAMIC_H
#define HTALLY_TOOLS_PROFILE_DYNAMIC_H

#include <gelf.h>

/* Sets both, or neither. @bias is what a loader may have added to addresses. */
void dynamic_symbols(Elf *elf, uint64_t bias, Elf_Data **table,
		     Elf_Data **names);

#endif

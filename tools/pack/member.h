/* SPDX-License-Identifier: MIT */
/* One recording of a pack, and the names that come with it. */
#ifndef HTALLY_TOOLS_PACK_MEMBER_H
#define HTALLY_TOOLS_PACK_MEMBER_H

#include "tools/pack/copy.h"
#include "tools/pack/file.h"

/* @modules has pairs of numbers: a module's, and its binary's in the names. */
void pack_member_encode(struct bytes *block, const struct copy *copy,
			const struct bytes *modules);

/* The bytes of its snapshots, sites and moments, if all those are loaded. */
uint64_t pack_member_contents(const struct htally_recording *recording);

/* Whether its contents are within their limit. Call it before any other use. */
int pack_member_check(struct pack *pack, size_t index,
		      const struct htally_error *error);
/* These return 0, or -errno with a cause. Free @copy in either case. */
int pack_member_copy(const struct pack *pack, size_t index, struct copy *copy,
		     const struct htally_error *error);
/* With HTALLY_LOAD_PROFILE, the recording holds @pack until it is closed. */
int pack_member_load(struct pack *pack, size_t index, uint32_t load,
		     struct htally_recording **out,
		     const struct htally_error *error);

/*
 * Where the names for @module are. NULL means in this machine's files: always
 * for a recording that is not from a pack, and for one that is, only if the
 * packer lacked the file and HEAPTALLY_DEBUG_PATH is set. A @module of NULL
 * stands for the code that is in none.
 */
const struct pack_binary *
pack_binary_of(const struct htally_recording *recording,
	       const struct htally_module *module);

#endif

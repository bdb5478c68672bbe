/* SPDX-License-Identifier: MIT */
/*
 * Who a holder is, in words that no other row of its table has.
 *
 * A row has base names for files, and long names are cut. Rows that would then
 * look the same spell out what differs. If even that reads the same, they are
 * numbered.
 */
#ifndef HTALLY_TOOLS_PROFILE_WHO_H
#define HTALLY_TOOLS_PROFILE_WHO_H

#include "tools/profile/holders.h"

/* The rows of one table. It starts zeroed. */
struct roster {
	/* Both are by the hash of a row's text. */
	struct map looks;
	struct map printed;
};

/* Add every row before printing one. Their profiles share their symbols. */
void roster_add(struct roster *roster, const struct holders *holders,
		const struct holder *holder);
void roster_free(struct roster *roster);

/* Ends a row with who @holder is. Further lines are indented by @indent. */
void holders_print_who(FILE *file, struct roster *roster,
		       const struct holders *holders,
		       const struct holder *holder, int indent);

#endif

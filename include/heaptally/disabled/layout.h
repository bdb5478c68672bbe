/* SPDX-License-Identifier: MIT */
/* What <heaptally/layout.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_LAYOUT_H
#define HEAPTALLY_DISABLED_LAYOUT_H

HTALLY_BEGIN_DECLS

HTALLY_API size_t htally_sizeof(enum htally_struct which)
{
	(void)which;
	return 0;
}

HTALLY_API size_t htally_alignof(enum htally_struct which)
{
	(void)which;
	return 0;
}

HTALLY_END_DECLS

#endif

/* SPDX-License-Identifier: MIT */
/* What <heaptally/picked.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_PICKED_H
#define HEAPTALLY_DISABLED_PICKED_H

#endif

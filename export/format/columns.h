/* SPDX-License-Identifier: MIT */
/* The columns of a text snapshot, for its writer and its readers. */
#ifndef HTALLY_EXPORT_FORMAT_COLUMNS_H
#define HTALLY_EXPORT_FORMAT_COLUMNS_H

enum column {
	KIND,
	SPACE,
	NAME,
	LIVE,
	PERCENT,
	ADDED,
	REMOVED,
	PEAK,
	UNIT,
	COLUMNS
};

#endif

/* SPDX-License-Identifier: MIT */
/* What <heaptally/read.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_READ_H
#define HEAPTALLY_DISABLED_READ_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_read_begin(struct htally *tally)
{
	(void)tally;
	return 0;
}

HTALLY_API const struct htally_snapshot *
htally_read_latest(struct htally *tally)
{
	(void)tally;
	return NULL;
}

HTALLY_API const struct htally_snapshot *
htally_read_next(struct htally *tally, struct htally_cursor *cursor)
{
	(void)tally, (void)cursor;
	return NULL;
}

HTALLY_API void htally_read_end(struct htally *tally)
{
	(void)tally;
}

HTALLY_END_DECLS

#endif

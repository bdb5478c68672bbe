// SPDX-License-Identifier: MIT
#include <heaptally/heaptally.h>

#include "lib/compiler.h"

#define LAYOUT(tag)                                                            \
	{                                                                      \
		sizeof(struct tag), _Alignof(struct tag)                       \
	}

static const struct {
	uint32_t size;
	uint32_t alignment;
} layouts[] = {
	[HTALLY_STRUCT_OPTS] = LAYOUT(htally_opts),
	[HTALLY_STRUCT_COUNTDOWN] = LAYOUT(htally_countdown),
	[HTALLY_STRUCT_CURSOR] = LAYOUT(htally_cursor),
	[HTALLY_STRUCT_ROW] = LAYOUT(htally_row),
	[HTALLY_STRUCT_GC_CYCLE] = LAYOUT(htally_gc_cycle),
	[HTALLY_STRUCT_THREAD] = LAYOUT(htally_thread),
	[HTALLY_STRUCT_BUMP] = LAYOUT(htally_bump),
	[HTALLY_STRUCT_ALLOCATION] = LAYOUT(htally_allocation),
	[HTALLY_STRUCT_FRAME] = LAYOUT(htally_frame),
	[HTALLY_STRUCT_CENSUS_WRITER] = LAYOUT(htally_census_writer),
	[HTALLY_STRUCT_CENSUS_WALKER] = LAYOUT(htally_census_walker),
	[HTALLY_STRUCT_ESTIMATE] = LAYOUT(htally_estimate),
	[HTALLY_STRUCT_GC_STACK] = LAYOUT(htally_gc_stack),
	[HTALLY_STRUCT_LOCAL] = LAYOUT(htally_local),
	[HTALLY_STRUCT_FILTER] = LAYOUT(htally_filter),
};

size_t htally_sizeof(enum htally_struct which)
{
	return (size_t)which < ARRAY_SIZE(layouts) ? layouts[which].size : 0;
}

size_t htally_alignof(enum htally_struct which)
{
	return (size_t)which < ARRAY_SIZE(layouts) ? layouts[which].alignment :
						     0;
}

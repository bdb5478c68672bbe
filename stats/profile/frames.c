// SPDX-License-Identifier: MIT
#include "stats/profile/frames.h"

#include "lib/strings.h"

void htally_frame_unpack(uint64_t word, const char *strings, uint64_t size,
			 struct htally_frame *frame)
{
	const uint32_t function = htally_frame_function(word);

	if (htally_frame_module(word) != HTALLY_FRAME_HOST) {
		*frame = (struct htally_frame){
			.address = htally_frame_address(word),
		};
		return;
	}
	*frame = (struct htally_frame){
		.function = htally_string_text(strings, size, function),
		.file = htally_string_text(
			strings, size,
			htally_string_tag(strings, size, function)),
		.line = word & ((UINT32_C(1) << HTALLY_FRAME_LINE_BITS) - 1),
	};
}

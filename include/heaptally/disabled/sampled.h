/* SPDX-License-Identifier: MIT */
/* What <heaptally/sampled.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_SAMPLED_H
#define HEAPTALLY_DISABLED_SAMPLED_H

HTALLY_BEGIN_DECLS

HTALLY_API int htally_alloc_callback_add(struct htally *tally,
					 enum htally_stream stream,
					 htally_alloc_fn *fn, void *arg,
					 struct htally_alloc_callback **out)
{
	(void)tally, (void)stream, (void)fn, (void)arg;
	HTALLY_GIVE(out, struct htally_alloc_callback);
	return 0;
}

HTALLY_API int
htally_alloc_callback_remove(struct htally_alloc_callback *callback)
{
	(void)callback;
	return 0;
}

HTALLY_API bool htally_sample_frame(const struct htally_sampled_alloc *sample,
				    uint32_t index, struct htally_frame *frame)
{
	(void)sample, (void)index, (void)frame;
	return false;
}

HTALLY_END_DECLS

#endif

/* SPDX-License-Identifier: MIT */
/* What <heaptally/label.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_LABEL_H
#define HEAPTALLY_DISABLED_LABEL_H

HTALLY_BEGIN_DECLS

HTALLY_API uint32_t htally_label(struct htally *tally, const char *name)
{
	(void)tally, (void)name;
	return 0;
}

HTALLY_API uint32_t htally_label_n(struct htally *tally, const char *name,
				   size_t length)
{
	(void)tally, (void)name, (void)length;
	return 0;
}

HTALLY_API uint32_t htally_thread_set_label(struct htally_thread *thread,
					    uint32_t label)
{
	(void)thread, (void)label;
	return 0;
}

HTALLY_API int htally_labeller_set(struct htally *tally, htally_labeller_fn *fn,
				   void *arg)
{
	(void)tally, (void)fn, (void)arg;
	return 0;
}

HTALLY_END_DECLS

#endif

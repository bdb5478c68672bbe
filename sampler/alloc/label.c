// SPDX-License-Identifier: MIT
/* Which label a sample gets. stats/profile/slices.h says what becomes of it. */
#include <errno.h>

#include "sampler/instance/instance.h"

uint32_t htally_label_n(struct htally *tally, const char *name, size_t length)
{
	uint32_t label;

	if (!htally_region_writable(&tally->region) ||
	    !tally->profile.labels.names)
		return 0;
	label = htally_labels_add(&tally->profile.labels, name, length);
	return label == HTALLY_LABEL_LOST ? HTALLY_LABEL_OVERFLOW : label;
}

uint32_t htally_label(struct htally *tally, const char *name)
{
	return htally_label_n(tally, name, SIZE_MAX);
}

uint32_t htally_thread_set_label(struct htally_thread *thread, uint32_t label)
{
	const uint32_t before = load_relaxed(&thread->label);

	store_relaxed(&thread->label, label);
	return before;
}

int htally_labeller_set(struct htally *tally, htally_labeller_fn *fn, void *arg)
{
	struct htally_alloc *alloc = &tally->alloc;

	if (!fn)
		return -EINVAL;
	if (tally->region.off)
		return 0;
	if (exchange_seq(&alloc->has_labeller, true))
		return -EBUSY;
	alloc->labeller_arg = arg;
	/*
	 * [labeller] Pairs with htally_alloc_label(), which could otherwise call
	 * the function before its argument is stored. arm64: STLR.
	 */
	store_release(&alloc->labeller, fn);
	return 0;
}

uint32_t htally_alloc_label(const struct htally_thread *thread)
{
	struct htally *tally = thread->tally;
	/*
	 * [labeller] Pairs with htally_labeller_set(), for the argument.
	 * arm64: LDAR.
	 */
	htally_labeller_fn *labeller = load_acquire(&tally->alloc.labeller);
	uint32_t label = load_relaxed(&thread->label);

	if (!label && labeller)
		label = labeller(tally, tally->alloc.labeller_arg);
	if (label && !htally_labels_name(&tally->profile.labels, label))
		return HTALLY_LABEL_LOST;
	return label;
}

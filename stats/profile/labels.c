// SPDX-License-Identifier: MIT
#include "stats/profile/labels.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/vm.h"

/* No file's string id, so no function or type shares a label's entry. */
#define LABEL_TAG UINT32_MAX

static size_t names_size(const struct htally_labels *labels)
{
	return (labels->max + 1) * sizeof(*labels->names);
}

int htally_labels_init(struct htally_labels *labels,
		       struct htally_intern *strings, uint32_t max)
{
	labels->strings = strings;
	labels->max = max;
	labels->names = htally_vm_table(names_size(labels));
	return labels->names ? 0 : -ENOMEM;
}

void htally_labels_exit(struct htally_labels *labels)
{
	htally_vm_unmap(labels->names, names_size(labels));
}

static bool fits(const struct htally_labels *labels, uint64_t size)
{
	return load_relaxed(&labels->used) + size <=
	       labels->strings->arena_size / 2;
}

uint32_t htally_labels_take(struct htally_labels *labels, uint64_t size)
{
	if (!fits(labels, size))
		return 0;
	add_relaxed(&labels->used, size);
	return htally_intern_take(labels->strings, size);
}

uint32_t htally_labels_name(const struct htally_labels *labels, uint32_t label)
{
	return label <= labels->max ? load_relaxed(&labels->names[label]) : 0;
}

/* Of threads that race for one name, the losers' numbers stay unused. */
static uint32_t give_number(struct htally_labels *labels, uint32_t name,
			    uint32_t *word)
{
	uint32_t label, seen = 0;

	if (load_relaxed(&labels->count) >= labels->max)
		return 0;
	label = add_relaxed(&labels->count, 1) + 1;
	if (label > labels->max)
		return load_acquire(word);
	store_relaxed(&labels->names[label], name);
	htally_delay(HTALLY_DELAY_LABEL);
	/*
	 * [label] Pairs with the loads of the word, here and below. Without it
	 * another thread could get the number, and find it to have no name.
	 * arm64: CASAL.
	 */
	return cas_seq(word, &seen, label) ? label : seen;
}

uint32_t htally_labels_add(struct htally_labels *labels, const char *name,
			   size_t length)
{
	const uint32_t size =
		name ? strnlen(name, MIN_OF(length, HTALLY_LABEL_LENGTH_MAX)) :
		       0;
	const uint64_t entry = htally_interned_size(size + 1);
	/* The payload is the label's number, once it has one. */
	const struct htally_intern_key key = {
		.tag = LABEL_TAG,
		.parts = { name, "" },
		.sizes = { size, 1 },
		.payload = HTALLY_INTERN_ALIGN,
		.known_only = load_relaxed(&labels->count) >= labels->max ||
			      !fits(labels, entry + HTALLY_INTERN_ALIGN),
	};
	uint32_t id, label, *word;

	if (!size)
		return 0;
	id = htally_intern(labels->strings, &key);
	if (!id)
		return HTALLY_LABEL_LOST;
	word = (void *)((char *)htally_intern_place(labels->strings, id) +
			entry);
	label = load_acquire(word);
	if (!label) {
		label = give_number(labels, id, word);
		if (label)
			add_relaxed(&labels->used, entry + key.payload);
	}
	/* The word is in a file that others can write to. */
	return htally_labels_name(labels, label) == id ? label :
							 HTALLY_LABEL_LOST;
}

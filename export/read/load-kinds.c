// SPDX-License-Identifier: MIT
/* Loading the kinds of collection, with their totals for the current snapshot. */
#include "export/read/reader.h"

int htally_load_kinds(struct htally_recording *recording,
		      const struct htally_input *in)
{
	const enum htally_section id = HTALLY_SECTION_GC_KINDS;
	struct htally_kind_table *table = &recording->kinds;
	struct htally_snapshot *snap = &recording->current;
	int ret;

	if (!htally_input_size(in, id))
		return 0;
	ret = htally_input_read(in, id, 0, &table->count, sizeof(table->count));
	if (ret)
		return ret;
	if (table->count > HTALLY_GC_KINDS)
		return htally_input_corrupt(
			in, "there are too many kinds of collection");
	/*
	 * [kind-count] Pairs with htally_gc_kind_add(). The names are read
	 * after their count, or the last could be half written.
	 * arm64: DMB ISHLD.
	 */
	ret = htally_input_read(
		in, id, offsetof(struct htally_kind_table, kinds), table->kinds,
		table->count * sizeof(*table->kinds));
	for (uint64_t i = 0; !ret && i < table->count; i++)
		if (!table->kinds[i].name[0] ||
		    table->kinds[i].name[HTALLY_NAME_MAX])
			ret = htally_input_corrupt(
				in, "a kind of collection is damaged");
	if (ret)
		return ret;
	snap->kinds = table->kinds;
	snap->kind_count = (uint32_t)table->count;
	return htally_input_read(in, id,
				 offsetof(struct htally_kinds_section, totals),
				 snap->kind_totals, sizeof(snap->kind_totals));
}

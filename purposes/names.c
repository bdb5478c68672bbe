// SPDX-License-Identifier: MIT
#include "purposes/names.h"

#include <errno.h>
#include <string.h>

#include "lib/delay.h"
#include "lib/hash.h"
#include "lib/process.h"
#include "lib/vm.h"

#define INDEX_SLOTS_PER_NAME 2

static const char unknown_name[] = "unknown";

static struct htally_names_section *section_of(const struct htally_names *names)
{
	return htally_region_section(names->counters->region,
				     HTALLY_SECTION_NAMES);
}

static size_t private_size(const struct htally_names *names)
{
	return names->capacity *
	       (sizeof(struct htally_entry) + sizeof(struct htally_name) +
		sizeof(struct htally_outers) +
		INDEX_SLOTS_PER_NAME * sizeof(*names->index));
}

__cold void htally_names_plan(struct htally_names *names,
			      struct htally_region *region)
{
	/* Each space has its unknown purpose set aside. */
	names->capacity = names->room[HTALLY_ROW_MAPPED];
	for (uint32_t kind = 0; kind < HTALLY_ROW_KINDS; kind++)
		names->capacity += names->room[kind];
	htally_region_plan(region, HTALLY_SECTION_NAMES,
			   sizeof(struct htally_names_section) +
				   names->capacity * sizeof(struct htally_name),
			   HTALLY_CHILD_COPY);
	htally_region_plan(region, HTALLY_SECTION_OUTERS,
			   names->capacity * sizeof(struct htally_outers),
			   HTALLY_CHILD_COPY);
}

__cold int htally_names_init(struct htally_names *names,
			     const struct htally_counters *counters)
{
	names->counters = counters;
	names->entries = htally_vm_table(private_size(names));
	if (!names->entries)
		return -ENOMEM;
	names->table = (void *)(names->entries + names->capacity);
	names->outers = (void *)(names->table + names->capacity);
	names->index = (void *)(names->outers + names->capacity);
	section_of(names)->capacity = names->capacity;
	return 0;
}

void htally_names_exit(struct htally_names *names)
{
	htally_vm_unmap(names->entries, private_size(names));
}

/* Copies the names from @first up to @count into the section. */
static void mirror(const struct htally_names *names, uint32_t first,
		   uint32_t count)
{
	struct htally_names_section *section = section_of(names);

	for (uint32_t id = first; id < count; id++)
		section->names[id] = names->table[id];
	/*
	 * [name-mirror] Pairs with htally_load_names(), in another process.
	 * Without it that could read a name half written, and call the
	 * recording corrupt. arm64: STLR.
	 */
	store_release(&section->count, count);
}

__cold void htally_names_fork_child(struct htally_names *names)
{
	/* Another thread may have added some between the copy and the fork. */
	mirror(names, section_of(names)->count, names->count);
	memcpy(htally_region_section(names->counters->region,
				     HTALLY_SECTION_OUTERS),
	       names->outers, names->count * sizeof(*names->outers));
	for (uint32_t id = 0; id < names->count; id++) {
		struct htally_entry *entry = &names->entries[id];

		htally_counter_unstash(&entry->counter,
				       names->table[id].kind ==
					       HTALLY_ROW_GAUGE);
		/* The fork may have caught a change that the counters lack. */
		if (entry->is_set)
			entry->level = (uint64_t)htally_purpose_live(
				&entry->counter.fast);
	}
}

static bool in_space(uint32_t kind)
{
	return kind == HTALLY_ROW_SOURCE || kind == HTALLY_ROW_PURPOSE;
}

/*
 * The index's slot for @name: one that holds its id plus 1, or else a vacant
 * one. An id past the count is vacant too: a fork caught it being added.
 */
static __cold uint32_t *slot_locked(const struct htally_names *names,
				    const struct htally_name *name)
{
	const uint32_t slots = INDEX_SLOTS_PER_NAME * names->capacity;
	const uint32_t space = in_space(name->kind) ? name->space : 0;
	uint64_t at = htally_hash_bytes((uint64_t)space << 32 | name->kind << 8,
					name->text, strlen(name->text)) %
		      slots;

	for (;; at = (at + 1) % slots) {
		const uint32_t id = names->index[at] - 1;
		const struct htally_name *other =
			&names->table[MIN_OF(id, names->count)];

		if (id >= names->count ||
		    (other->kind == name->kind &&
		     (!in_space(name->kind) || other->space == space) &&
		     !strcmp(other->text, name->text)))
			return &names->index[at];
	}
}

static bool taken(const struct htally_names *names, const uint32_t *slot)
{
	return *slot - 1 < names->count;
}

static __cold struct htally_entry *append_locked(struct htally_names *names,
						 const struct htally_name *name,
						 uint32_t *slot)
{
	const uint32_t id = names->count;
	struct htally_entry *entry = &names->entries[id];

	names->table[id] = *name;
	if (!in_space(name->kind))
		names->table[id].space = id;
	entry->owner = names;
	entry->page_units = (uint32_t)(4095 / name->unit_bytes + 1);
	htally_counter_init(&entry->counter, names->counters, id);
	*slot = id + 1;
	if (htally_region_writable(names->counters->region))
		mirror(names, id, id + 1);
	htally_delay(HTALLY_DELAY_NAME);
	/*
	 * [name-count] Pairs with htally_names_count(). Without it a snapshot
	 * could count this name in, and read it half written. arm64: STLR.
	 */
	store_release(&names->count, id + 1);
	return entry;
}

static __cold int add(struct htally_names *names, struct htally_name *name,
		      const char *text, struct htally_entry **out)
{
	uint32_t *slot;
	int ret = 0;

	if (!text || !*text)
		return -EINVAL;
	if (strnlen(text, sizeof(name->text)) > HTALLY_NAME_MAX)
		return -ENAMETOOLONG;
	memcpy(name->text, text, strlen(text) + 1);
	if (names->counters->region->off) {
		*out = names->entries;
		return 0;
	}

	htally_lock(names->counters->region->process);
	slot = slot_locked(names, name);
	if (taken(names, slot)) {
		ret = -EEXIST;
	} else if (names->room[name->kind]) {
		names->room[name->kind]--;
		*out = append_locked(names, name, slot);
	} else {
		ret = -ENOSPC;
	}
	htally_unlock(names->counters->region->process);
	return ret;
}

static struct htally_name child_of(const struct htally_entry *space,
				   enum htally_row_kind kind)
{
	const uint32_t id = space->counter.id;

	return (struct htally_name){
		.kind = kind,
		.space = id,
		.unit_bytes = space->owner->table[id].unit_bytes,
	};
}

static int add_to_space(struct htally_space *handle, enum htally_row_kind kind,
			const char *text, struct htally_entry **out)
{
	struct htally_entry *space = (struct htally_entry *)handle;
	struct htally_name name;

	if (!space)
		return -EINVAL;
	name = child_of(space, kind);
	return add(space->owner, &name, text, out);
}

__cold int htally_names_add_space(struct htally_names *names, const char *text,
				  size_t unit_bytes, struct htally_space **out)
{
	struct htally_name name = { .kind = HTALLY_ROW_MAPPED,
				    .unit_bytes = unit_bytes };
	struct htally_entry *entry;
	const int ret =
		out && unit_bytes ? add(names, &name, text, &entry) : -EINVAL;

	if (!ret)
		*out = (struct htally_space *)entry;
	return ret;
}

__cold int htally_names_add_gauge(struct htally_names *names, const char *text,
				  struct htally_gauge **out)
{
	struct htally_name name = { .kind = HTALLY_ROW_GAUGE, .unit_bytes = 1 };
	struct htally_entry *entry;
	const int ret = out ? add(names, &name, text, &entry) : -EINVAL;

	if (!ret)
		*out = (struct htally_gauge *)entry;
	return ret;
}

__cold int htally_purpose_add(struct htally_space *space, const char *name,
			      struct htally_purpose **out)
{
	struct htally_entry *entry;
	int ret;

	if (!space || !name || !out)
		return -EINVAL;
	if (!strcmp(name, unknown_name)) {
		*out = htally_purpose_unknown(space);
		return 0;
	}
	ret = add_to_space(space, HTALLY_ROW_PURPOSE, name, &entry);
	if (!ret)
		*out = &entry->counter.fast;
	return ret;
}

__cold int htally_source_add(struct htally_space *space, const char *name,
			     struct htally_source **out)
{
	struct htally_entry *entry;
	const int ret =
		out ? add_to_space(space, HTALLY_ROW_SOURCE, name, &entry) :
		      -EINVAL;

	if (!ret)
		*out = (struct htally_source *)entry;
	return ret;
}

static __cold struct htally_entry *make_unknown(struct htally_entry *space)
{
	struct htally_name name = child_of(space, HTALLY_ROW_PURPOSE);
	struct htally_names *names = space->owner;
	struct htally_entry *entry;
	uint32_t *slot;

	memcpy(name.text, unknown_name, sizeof(unknown_name));
	htally_lock(names->counters->region->process);
	slot = slot_locked(names, &name);
	entry = taken(names, slot) ? &names->entries[*slot - 1] :
				     append_locked(names, &name, slot);
	htally_unlock(names->counters->region->process);
	/*
	 * [unknown] Pairs with htally_purpose_unknown(), which takes no lock
	 * and could otherwise count on a handle that is half set up.
	 * arm64: STLR.
	 */
	store_release(&space->unknown, entry);
	return entry;
}

struct htally_purpose *htally_purpose_unknown(struct htally_space *space)
{
	struct htally_entry *parent = (struct htally_entry *)space;
	/*
	 * [unknown] Pairs with make_unknown(), or the handle could be half set
	 * up. arm64: LDAR.
	 */
	struct htally_entry *entry = load_acquire(&parent->unknown);

	return &(entry ? entry : make_unknown(parent))->counter.fast;
}

__cold const char *htally_add_strerror(int error)
{
	switch (error) {
	case 0:
		return "no error";
	case -EINVAL:
		return "the name is empty, the unit is 0, or an argument is NULL";
	case -ENAMETOOLONG:
		return "the name is too long";
	case -EEXIST:
		return "the name is registered already";
	case -ENOSPC:
		return "the table is full; raise its max-* option";
	case -ELOOP:
		return "the space would be inside itself";
	case -EXDEV:
		return "the space lives in another space already, or is another instance's";
	case -EMLINK:
		return "the space lives in too many purposes";
	default:
		return "unknown error";
	}
}

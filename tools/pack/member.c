// SPDX-License-Identifier: MIT
#include "tools/pack/member.h"

#include <string.h>

#include "export/read/profile.h"
#include "tools/pack/format.h"
#include "tools/util/cli.h"

/* What a recording with a profile keeps of its pack. */
struct origin {
	struct htally_attachment attachment; /* first */
	struct pack *pack;
	const struct pack_binary
		*binaries[]; /* as the loaded modules; or NULL */
};

static void put_part(struct bytes *block, const struct bytes *part)
{
	bytes_put_number(block, part->size);
	bytes_put(block, part->data, part->size);
}

void pack_member_encode(struct bytes *block, const struct copy *copy,
			const struct bytes *modules)
{
	bytes_put_number(block, copy->was_live ? PACK_WAS_LIVE : 0);
	put_part(block, &copy->doubts);
	put_part(block, modules);
	put_part(block, &copy->runs);
}

static void take_part(struct cursor *cursor, struct bytes *part)
{
	const size_t size = cursor_count(cursor, 1);
	const char *data = cursor_take(cursor, size);

	if (data)
		bytes_put(part, data, size);
}

static int decode(const struct pack *pack, size_t index, struct copy *copy,
		  struct bytes *modules, const struct htally_error *error)
{
	const struct pack_member *member = &pack->members[index];
	struct bytes block;
	int ret = pack_unpack(pack, &member->block, &block, error);
	struct cursor cursor = { block.data, block.size, ret };
	const char *runs;

	*copy = (struct copy){ .size = member->size };
	copy->was_live = cursor_number(&cursor, UINT64_MAX) & PACK_WAS_LIVE;
	take_part(&cursor, &copy->doubts);
	take_part(&cursor, modules);
	block.size = cursor_count(&cursor, 1);
	runs = cursor_take(&cursor, block.size);
	/* The runs are nearly all of the block, so they take it over. */
	copy->runs = block;
	if (runs)
		memmove(block.data, runs, block.size);
	else if (!ret)
		ret = pack_damaged(error, "a recording does not fit its block");
	return ret;
}

int pack_member_copy(const struct pack *pack, size_t index, struct copy *copy,
		     const struct htally_error *error)
{
	struct bytes modules = { 0 };
	const int ret = decode(pack, index, copy, &modules, error);

	free(modules.data);
	return ret;
}

static size_t index_of(const struct htally_loaded_profile *profile,
		       const struct htally_module *module)
{
	const struct htally_loaded_module *loaded = (const void *)module;

	return (size_t)(loaded - profile->modules);
}

static void detach(struct htally_attachment *attachment)
{
	struct origin *origin = (void *)attachment;

	pack_release(origin->pack);
	free(origin);
}

static int attach(struct htally_recording *recording, struct pack *pack,
		  const struct bytes *modules, const struct htally_error *error)
{
	const struct htally_loaded_profile *profile = recording->profile;
	const size_t size =
		sizeof(struct origin) +
		profile->module_count * sizeof(struct pack_binary *);
	struct cursor cursor = { modules->data, modules->size, false };
	struct origin *origin = memset(cli_resize(NULL, 1, size), 0, size);
	const int ret = pack_load_names(pack, error);

	origin->attachment.detach = detach;
	origin->pack = pack_hold(pack);
	recording->attachment = &origin->attachment;
	if (ret)
		return ret;
	while (cursor.left && !cursor.bad) {
		const struct htally_module *module =
			profile->by_number[cursor_number(&cursor,
							 HTALLY_MODULES_MAX)];
		const struct pack_binary *binary = pack_names_binary(
			pack->names, cursor_number(&cursor, UINT64_MAX));

		if (module && binary)
			origin->binaries[index_of(profile, module)] = binary;
		else
			cursor.bad = true;
	}
	return cursor.bad ? pack_damaged(error, "a module has no names") : 0;
}

int pack_member_load(struct pack *pack, size_t index, uint32_t load,
		     struct htally_recording **out,
		     const struct htally_error *error)
{
	struct htally_recording *recording = NULL;
	struct bytes modules = { 0 };
	struct copy copy;
	int ret = decode(pack, index, &copy, &modules, error);

	if (!ret)
		ret = copy_load(&copy, load, &recording, error);
	copy_free(&copy);
	if (!ret && recording->host.pid != pack->members[index].pid)
		ret = pack_damaged(error, "its index has a wrong process id");
	if (!ret && recording->profile)
		ret = attach(recording, pack, &modules, error);
	free(modules.data);
	if (ret)
		htally_recording_close(recording);
	else
		*out = recording;
	return ret;
}

uint64_t pack_member_contents(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;
	uint64_t bytes = 0;

	for (size_t i = 0; i < recording->history_count; i++)
		bytes += htally_snapshot_data_size(recording->history[i].count);
	if (!profile)
		return bytes;
	for (size_t i = 0; i < profile->moment_count; i++)
		bytes += htally_moment_size(profile->moments[i]->names,
					    profile->moments[i]->holders);
	return bytes + (profile->site_count + profile->labels.slice_count) *
			       sizeof(struct htally_site_record);
}

int pack_member_check(struct pack *pack, size_t index,
		      const struct htally_error *error)
{
	const struct pack_member *member = &pack->members[index];
	const uint64_t most =
		pack_contents_max(member->block.packed, pack->count);
	struct htally_recording *recording;
	uint64_t contents;
	int ret;

	if (member->size <= most)
		return 0;
	ret = pack_member_load(pack, index,
			       HTALLY_LOAD_HISTORY | HTALLY_LOAD_PROFILE,
			       &recording, error);
	if (ret)
		return ret;
	contents = pack_member_contents(recording);
	htally_recording_close(recording);
	if (contents <= most)
		return 0;
	return pack_over_limit(error, "for its size, a packed recording holds",
			       contents, most);
}

const struct pack_binary *
pack_binary_of(const struct htally_recording *recording,
	       const struct htally_module *module)
{
	static const struct pack_binary nameless;
	const struct origin *origin = (const void *)recording->attachment;
	const struct pack_binary *binary;
	const char *folders;

	if (!origin)
		return NULL;
	binary =
		module ?
			origin->binaries[index_of(recording->profile, module)] :
			pack_names_generated(origin->pack->names,
					     &recording->host);
	if (!binary)
		return &nameless;
	if (!binary->warning_count || binary->text.size ||
	    (!module && binary->address_count))
		return binary;
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	folders = getenv("HEAPTALLY_DEBUG_PATH");
	return folders && *folders ? NULL : binary;
}

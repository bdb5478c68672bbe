// SPDX-License-Identifier: MIT
/* The memory of a census, and turning a draft into an image. */
#include "stats/census/image.h"

#include <errno.h>
#include <string.h>

#include "lib/process.h"
#include "lib/vm.h"

/* No entry of the string table is smaller than its name in an image. */
static size_t names_room(const struct htally_strings *strings)
{
	return strings->set.arena_size;
}

int htally_census_images_map(struct htally_census_images *images,
			     uint64_t space,
			     const struct htally_strings *strings)
{
	const uint64_t ids = strings->set.arena_size / HTALLY_INTERN_ALIGN;
	const size_t image = htally_align(sizeof(*images->latest) + space +
						  names_room(strings),
					  htally_vm_page());
	char *memory = htally_vm_map(2 * image + ids);

	if (!memory)
		return -ENOMEM;
	*images = (struct htally_census_images){
		.draft = {
			.image = (void *)memory,
			.space = space & ~UINT64_C(7),
			.types = (uint8_t *)memory + 2 * image,
			.type_limit = (uint32_t)ids,
		},
		.strings = strings,
		.process = images->process,
		.latest = (void *)(memory + image),
		.memory = memory,
		.memory_size = 2 * image + ids,
	};
	return 0;
}

void htally_census_images_unmap(struct htally_census_images *images)
{
	htally_vm_unmap(images->memory, images->memory_size);
}

struct htally_census_header *
htally_census_draft_start(struct htally_census_draft *draft)
{
	draft->taken = 0;
	draft->pages_lost = 0;
	draft->pages_invalid = 0;
	draft->closed_ns = 0;
	*draft->image = (struct htally_census_header){
		.size = sizeof(*draft->image),
		.space = draft->space,
	};
	return draft->image;
}

/* The string table may not be in the recording, so an image has its own. */
static size_t append_names(const struct htally_census_images *images, char *out)
{
	const struct htally_intern *set = &images->strings->set;
	const uint64_t ids =
		MIN_OF(load_relaxed(&set->used) / HTALLY_INTERN_ALIGN,
		       images->draft.type_limit);
	const uint8_t *types = images->draft.types;
	const uint8_t *mark = types;
	size_t used = 0;

	for (; (mark = memchr(mark, 1, (size_t)(types + ids - mark))); mark++) {
		const uint32_t id = (uint32_t)(mark - types);
		const char *name = htally_string_text(
			set->arena, htally_intern_size(set), id);
		const size_t len = strnlen(name, HTALLY_STRING_MAX);

		if (!len ||
		    sizeof(id) + len + 1 > names_room(images->strings) - used)
			continue;
		memcpy(out + used, &id, sizeof(id));
		used += sizeof(id);
		memcpy(out + used, name, len);
		used += len;
		out[used++] = '\0';
	}
	return used;
}

void htally_census_seal(struct htally_census_images *images)
{
	struct htally_census_draft *draft = &images->draft;
	struct htally_census_header *image = draft->image;

	image->chunks_size = MIN_OF(draft->taken, draft->space);
	image->names_size =
		append_names(images, (char *)(image + 1) + image->chunks_size);
	image->pages_lost = draft->pages_lost;
	image->pages_invalid = draft->pages_invalid;
	image->duration_ns =
		htally_sub_saturating(draft->closed_ns, image->time_ns);
	htally_lock(images->process);
	draft->image = images->latest;
	images->latest = image;
	htally_unlock(images->process);
}

/* An image becomes a draft only under the lock, so it is still meanwhile. */
int htally_census_copy(const struct htally_census_images *images, char **copy,
		       size_t *size)
{
	int ret = 0;

	*copy = NULL;
	*size = 0;
	htally_lock(images->process);
	if (images->latest && images->latest->number) {
		*size = htally_census_image_size(images->latest);
		*copy = htally_vm_map(*size);
		if (*copy)
			memcpy(*copy, images->latest, *size);
		else
			ret = -ENOMEM;
	}
	htally_unlock(images->process);
	return ret;
}

/* A fork may have caught a swap half done. */
void htally_census_images_forget(struct htally_census_images *images)
{
	if (!images->memory)
		return;
	images->latest = (void *)images->memory;
	if (images->latest == images->draft.image)
		images->latest =
			(void *)(images->memory + ((char *)images->draft.types -
						   images->memory) /
							  2);
	images->latest->number = 0;
}

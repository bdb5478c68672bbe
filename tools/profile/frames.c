// SPDX-License-Identifier: MIT
#include "tools/profile/frames.h"

#include "export/read/mappings.h"
#include "export/read/pins.h"
#include "lib/intern.h"
#include "tools/util/map.h"

struct visit {
	const struct htally_loaded_arena *stacks;
	struct map chunks; /* that have been visited */
	void (*fn)(uint64_t frame, void *arg);
	void *arg;
};

/* Stacks share their outer parts, and each part is visited once. */
static void visit_site(struct visit *visit,
		       const struct htally_loaded_site *site)
{
	uint32_t id = site->key.stack;

	while (id && !map_find(&visit->chunks, MAP_KEY(id))) {
		const struct htally_interned *chunk = htally_interned_at(
			visit->stacks->bytes, visit->stacks->size, id);
		const uint64_t *frames = (const void *)chunk->bytes;

		map_add(&visit->chunks, MAP_KEY(id), 0);
		for (size_t i = 0; i < chunk->size / sizeof(*frames); i++)
			visit->fn(frames[i], visit->arg);
		id = chunk->tag;
	}
}

void frames_visit(const struct htally_recording *recording,
		  void (*fn)(uint64_t frame, void *arg), void *arg)
{
	const struct htally_loaded_profile *loaded = recording->profile;
	const struct htally_loaded_pins *pins = recording->pins;
	struct visit visit = { .fn = fn, .arg = arg };

	if (!loaded)
		return;
	visit.stacks = &loaded->stacks;
	for (size_t i = 0; i < loaded->site_count; i++)
		visit_site(&visit, &loaded->sites[i]);
	for (size_t i = 0; i < loaded->failure_count; i++)
		visit_site(&visit, &loaded->failures[i].site);
	for (uint32_t i = 0; pins && i < pins->site_count; i++)
		visit_site(&visit, &pins->sites[i].site);
	for (size_t i = 0; i < loaded->origin_count; i++)
		visit_site(&visit, &loaded->origins[i].site);
	map_free(&visit.chunks);
}

// SPDX-License-Identifier: MIT
/* From the sites of watched objects to their stacks and holding functions. */
#include <inttypes.h>

#include "tools/pages/pins.h"
#include "tools/profile/allocators.h"
#include "tools/util/cli.h"

#define STACK_DEPTH 16

void pin_namer_init(struct pin_namer *namer, struct pins *pins,
		    struct profile *profile)
{
	const size_t count = (size_t)pins->loaded->site_count + 1;

	*namer = (struct pin_namer){
		.pins = pins,
		.profile = profile,
		.by_site = cli_resize(NULL, count, sizeof(*namer->by_site)),
	};
	memset(namer->by_site, 0, count * sizeof(*namer->by_site));
}

void pin_namer_exit(struct pin_namer *namer)
{
	free(namer->by_site);
	map_free(&namer->stack_ids);
	map_free(&namer->function_ids);
}

/* The outermost frame, if a stack that was cut short never leaves the allocator. */
static const char *wrapper_of(struct profile *profile,
			      const struct htally_pin_site *site)
{
	const struct htally_site *plain = &site->site.site;
	const struct profile_location *const *stack;
	const char *outermost = NULL;
	bool held = false;
	size_t depth;

	if (site->stack == HTALLY_PIN_WALKED && !plain->cut)
		return NULL;
	depth = MIN_OF(profile_stack(profile, plain, &stack), plain->depth);
	for (size_t i = 0; i < depth; i++) {
		for (size_t item = 0; item < stack[i]->chain->count; item++) {
			if (stack[i]->roles[item] != ROLE_LIBRARY)
				held = stack[i]->roles[item] != ROLE_ALLOCATOR;
			outermost = stack[i]->chain->items[item].name;
		}
	}
	return held ? NULL : outermost;
}

static uint32_t function_of(struct pin_namer *namer,
			    const struct htally_pin_site *site,
			    const char *holder)
{
	const char *wrapper = wrapper_of(namer->profile, site);
	struct pins *pins = namer->pins;
	uint32_t id;

	if (wrapper) {
		char *name = cli_format("[unknown caller of %s]", wrapper);

		holder = symbols_intern(namer->profile->symbols, name);
		free(name);
	}
	id = map_number(&namer->function_ids, MAP_KEY(holder));
	if (id < pins->function_count)
		return id;
	pins->functions = cli_grow(pins->functions, pins->function_count++,
				   sizeof(*pins->functions));
	pins->functions[id] = (struct pin_function){
		.name = holder,
		.known = !wrapper && site->site.site.depth,
	};
	return id;
}

/* Sites that read the same are one stack, as the copies of an unrolled call. */
static uint32_t add_stack(struct pin_namer *namer,
			  const struct htally_pin_site *site)
{
	struct map_words key[1 + STACK_DEPTH] = { { site->stack, 0, 0 } };
	const struct symbol *const *found;
	size_t depth = profile_symbols(namer->profile, &site->site.site,
				       STACK_DEPTH, &found);
	struct pin_stack stack = { .kind = site->stack };
	struct pins *pins = namer->pins;
	uint32_t id;

	/* That it was not walked says more. */
	if (site->stack == HTALLY_PIN_HOT && depth > 1 &&
	    !strcmp(found[depth - 1]->name, "[cut]"))
		depth--;
	stack.depth = depth;
	for (size_t i = 0; i < depth; i++)
		key[1 + i] = (struct map_words){ (uintptr_t)found[i]->name,
						 (uintptr_t)found[i]->file,
						 found[i]->line };
	id = map_number(&namer->stack_ids, key, (1 + depth) * sizeof(*key));
	if (id < pins->stack_count)
		return id;
	stack.frames = cli_resize(NULL, depth, sizeof(struct symbol *));
	memcpy(stack.frames, found, depth * sizeof(struct symbol *));
	stack.function = function_of(namer, site, stack.frames[0]->name);
	pins->stacks = cli_grow(pins->stacks, pins->stack_count++,
				sizeof(*pins->stacks));
	pins->stacks[id] = stack;
	return id;
}

uint32_t pin_namer_stack(struct pin_namer *namer, uint32_t site)
{
	if (!namer->by_site[site])
		namer->by_site[site] =
			1 + add_stack(namer, &namer->pins->loaded->sites[site]);
	return namer->by_site[site] - 1;
}

char *pin_stack_text(const struct pin_stack *stack)
{
	char *text = cli_format("%s", "");

	for (size_t i = 0; i < stack->depth; i++) {
		const struct symbol *frame = stack->frames[i];
		const char *between = i ? " < " : "";
		char *before = text;

		if (*frame->file && frame->line)
			text = cli_format("%s%s%s (%s:%" PRIu32 ")", before,
					  between, frame->name,
					  basename(frame->file), frame->line);
		else
			text = cli_format("%s%s%s", before, between,
					  frame->name);
		free(before);
	}
	if (stack->kind == HTALLY_PIN_HOT) {
		char *before = text;

		text = cli_format("%s < [not walked]", before);
		free(before);
	}
	return text;
}

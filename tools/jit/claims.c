// SPDX-License-Identifier: MIT
#include "tools/jit/claims.h"

#include <inttypes.h>

#include "tools/profile/allocators.h"
#include "tools/profile/frames.h"
#include "tools/util/cli.h"

/* The stub of a function that V8 interprets is smaller than this. */
#define STUB_MAX 4096
#define NOT_A_STUB UINT32_MAX
/* How far V8's copy of its builtins lies above the code that it lists. */
#define COPY_NEAREST (UINT64_C(4) << 20)
#define COPY_FURTHEST (UINT64_C(512) << 20)

struct candidate {
	struct jit_function function;
	enum frame_role role;
};

struct jit_address {
	uint64_t address;
	uint64_t below; /* the end of the nearest entry under it; or 0 */
	uint32_t claims;
	bool likely; /* one of them is: see grant_all() */
	/* The latest of those that could be blamed most; or NULL. */
	const struct candidate *first;
	const struct candidate *second; /* or NULL */
	bool more;
};

struct jit_claim {
	const struct candidate *candidate;
	uint32_t index;	      /* of the address */
	uint32_t stub_offset; /* of the address within it; or NOT_A_STUB */
};

static void add_address(uint64_t frame, void *arg)
{
	struct jit_claims *claims = arg;

	if (!frame_is_generated(frame))
		return;
	claims->addresses = cli_grow(claims->addresses, claims->address_count,
				     sizeof(*claims->addresses));
	claims->addresses[claims->address_count++] =
		(struct jit_address){ .address = frame - 1 };
}

static int by_address(const void *left, const void *right)
{
	const struct jit_address *a = left, *b = right;

	return (a->address > b->address) - (a->address < b->address);
}

void jit_claims_start(struct jit_claims *claims,
		      const struct htally_recording *recording)
{
	size_t kept = 1;

	frames_visit(recording, add_address, claims);
	if (!claims->address_count)
		return;
	qsort(claims->addresses, claims->address_count,
	      sizeof(*claims->addresses), by_address);
	for (size_t i = 1; i < claims->address_count; i++)
		if (by_address(&claims->addresses[i],
			       &claims->addresses[kept - 1]))
			claims->addresses[kept++] = claims->addresses[i];
	claims->address_count = kept;
}

static size_t count_below(const struct jit_claims *claims, uint64_t address)
{
	size_t low = 0, high = claims->address_count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (claims->addresses[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/* The one copy of a function. Takes its strings over. */
static const struct candidate *keep(struct jit_claims *claims,
				    struct jit_function function)
{
	/* No entry has a newline. */
	char *key = cli_format("%s\n%s\n%" PRIu32, function.name, function.file,
			       function.line);
	struct candidate *kept = map_get(&claims->functions, key, strlen(key));

	if (kept) {
		free(function.name);
		free(function.file);
	} else {
		kept = map_add(&claims->functions, key, strlen(key),
			       sizeof(*kept));
		kept->function = function;
		kept->role = frame_role(
			&(struct symbol){ .name = function.name,
					  .system_name = function.name,
					  .file = function.file },
			NULL);
	}
	free(key);
	return kept;
}

bool jit_claims_add(struct jit_claims *claims, uint64_t start, uint64_t end,
		    const char *text)
{
	const size_t from = count_below(claims, start);
	const size_t to = count_below(claims, end);
	const struct candidate *candidate;
	bool stub;

	if (to < claims->address_count)
		claims->addresses[to].below =
			MAX_OF(claims->addresses[to].below, end);
	if (from == to)
		return true;
	if (to - from > JIT_CLAIMS_MAX - claims->count)
		return false;
	candidate = keep(claims, jit_function_of(text));
	claims->optimized |=
		candidate->role == ROLE_PROGRAM && jit_is_optimized(text);
	stub = jit_is_bytecode(text) && end - start <= STUB_MAX;
	for (size_t i = from; i < to; i++) {
		struct jit_address *at = &claims->addresses[i];

		claims->items = cli_grow(claims->items, claims->count,
					 sizeof(*claims->items));
		claims->items[claims->count++] = (struct jit_claim){
			candidate, (uint32_t)i,
			stub ? (uint32_t)(at->address - start) : NOT_A_STUB
		};
		at->claims++;
	}
	return true;
}

/* If the program's own function may have been there, it must not be skipped. */
static void grant(struct jit_address *at, const struct candidate *candidate)
{
	if (candidate == at->first)
		return;
	at->more |= at->second && at->second != candidate;
	if (at->first && at->first->role < candidate->role) {
		at->second = candidate;
	} else {
		at->second = at->first;
		at->first = candidate;
	}
}

/*
 * V8 soon puts stubs where it has freed code. They are all copies of one, with
 * calls in the same few places, and those show where no other entry competes. So
 * a stub's claim to any other place yields, if there is a claim to yield to.
 */
static void grant_all(struct jit_claims *claims)
{
	const struct jit_claim *const end = claims->items + claims->count;
	const struct jit_claim *claim;
	bool calls[STUB_MAX] = { false };

	for (claim = claims->items; claim < end; claim++)
		if (claim->stub_offset != NOT_A_STUB &&
		    claims->addresses[claim->index].claims == 1)
			calls[claim->stub_offset] = true;
	for (claim = claims->items; claim < end; claim++) {
		struct jit_address *at = &claims->addresses[claim->index];

		if (claim->stub_offset == NOT_A_STUB ||
		    calls[claim->stub_offset]) {
			grant(at, claim->candidate);
			at->likely = true;
		}
	}
	for (claim = claims->items; claim < end; claim++)
		if (!claims->addresses[claim->index].likely)
			grant(&claims->addresses[claim->index],
			      claim->candidate);
}

static const struct candidate *either(struct jit_claims *claims,
				      const struct jit_address *at)
{
	struct jit_function function = at->first->function;

	function.name = cli_format("%s or %s%s", function.name,
				   at->second->function.name,
				   at->more ? " or others" : "");
	function.file = cli_format("%s", function.file);
	return keep(claims, function);
}

void jit_claims_settle(struct jit_claims *claims, bool v8)
{
	uint64_t below = 0;

	if (claims->count)
		grant_all(claims);
	for (size_t i = 0; i < claims->address_count; i++) {
		struct jit_address *at = &claims->addresses[i];

		below = MAX_OF(below, at->below);
		/* For short calls, V8 copies them to the far end of its code range. */
		if (!at->first && v8 && at->address - below >= COPY_NEAREST &&
		    at->address - below <= COPY_FURTHEST)
			at->first = keep(claims,
					 jit_function_of("Builtin:[unlisted]"));
		if (at->first && at->second)
			at->first = either(claims, at);
		claims->unnamed |= !at->first;
		claims->reused |= at->second != NULL;
	}
}

const struct jit_function *jit_claims_at(const struct jit_claims *claims,
					 uint64_t address)
{
	const size_t i = count_below(claims, address);

	if (i == claims->address_count ||
	    claims->addresses[i].address != address ||
	    !claims->addresses[i].first)
		return NULL;
	return &claims->addresses[i].first->function;
}

void jit_claims_free(struct jit_claims *claims)
{
	for (size_t i = 0; i < claims->functions.count; i++) {
		struct candidate *kept = claims->functions.entries[i]->value;

		free(kept->function.name);
		free(kept->function.file);
	}
	map_free(&claims->functions);
	free(claims->addresses);
	free(claims->items);
	*claims = (struct jit_claims){ 0 };
}

// SPDX-License-Identifier: MIT
/* The names of Guile's types. */
#include "hosts/boehm/guile.h"

#include <string.h>

static const struct {
	const char *name;
	bool atomic; /* it may be allocated as free of pointers */
} tags[TAGS] = {
	[0x05] = { "symbol", false },	    [0x07] = { "variable", false },
	[TAG_VECTOR] = { "vector", false }, [0x0f] = { "weak-vector", true },
	[0x15] = { "string", false },	    [0x1d] = { "hash-table", false },
	[0x1f] = { "pointer", true },	    [0x25] = { "fluid", false },
	[0x27] = { "stringbuf", true },	    [0x2d] = { "dynamic-state", false },
	[0x2f] = { "frame", false },	    [0x35] = { "keyword", false },
	[0x37] = { "atomic-box", false },   [0x3d] = { "syntax", false },
	[0x3f] = { "values", false },	    [0x45] = { "procedure", false },
	[0x47] = { "continuation", false }, [0x4d] = { "bytevector", true },
	[0x55] = { "weak-set", false },	    [0x57] = { "weak-table", false },
	[0x5d] = { "array", false },	    [0x5f] = { "bitvector", true },
	[0x77] = { "smob", false },	    [0x7d] = { "port", false },
};

/* By the byte above the tag. */
static const char *const number_names[NUMBERS] = {
	"", "bignum", "flonum", "complex", "fraction",
};

struct guile_types guile_types;

bool guile_start(struct htally *tally)
{
	struct module guile;

	/* Other versions have other tags. */
	if (!runtime_find(&guile, "scm_init_guile") ||
	    !strstr(guile.name, "libguile-3.0.so"))
		return false;
	for (size_t tag = 0; tag < TAGS; tag++) {
		if (!tags[tag].name)
			continue;
		guile_types.tagged[false][tag] =
			htally_type(tally, tags[tag].name);
		guile_types.tagged[true][tag] =
			tags[tag].atomic ? guile_types.tagged[false][tag] : 0;
	}
	for (size_t i = 1; i < NUMBERS; i++)
		guile_types.numbers[i] = htally_type(tally, number_names[i]);
	guile_types.pair = htally_type(tally, "pair");
	guile_types.structure = htally_type(tally, "struct");
	return true;
}

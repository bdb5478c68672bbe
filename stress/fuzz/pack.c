// SPDX-License-Identifier: MIT
/*
 * Packs: one is refused with a one-line cause, or its stacks can be named and
 * packed again. The seed's blocks are stored, not deflated, and each input gets
 * a right checksum, so that changes reach the parsers.
 */
#include <endian.h>
#include <string.h>
#include <zlib.h>

#include "stress/fuzz/fuzz.h"
#include "tools/pack/format.h"
#include "tools/pack/member.h"
#include "tools/pack/naming.h"

static char why[256];
static const struct htally_error error = { why, sizeof(why) };
/* Where lengths go, so that the sanitizer sees each string read. */
static volatile size_t sink;

static bool refused(int ret)
{
	fuzz_check(!ret || ret == -ENOEXEC || ret == -ENOTSUP ||
		   ret == -EBADMSG || ret == -EFBIG);
	fuzz_check(!ret || (*why && !strchr(why, '\n')));
	*why = '\0';
	return ret;
}

static void name_stacks(const struct htally_recording *recording,
			struct symbols *symbols)
{
	const struct htally_site *site;
	struct profile profile;

	profile_init(&profile, symbols, recording, 0);
	for (size_t i = 0; (site = htally_recording_site(recording, i)); i++) {
		const struct symbol *const *stack;
		size_t depth = profile_symbols(&profile, site, 0, &stack);

		fuzz_check(depth);
		while (depth--)
			sink = strlen(stack[depth]->name) +
			       strlen(stack[depth]->system_name) +
			       strlen(stack[depth]->file);
	}
	profile_exit(&profile);
}

static void use(struct pack *pack)
{
	struct naming naming = { .symbols = symbols_new() };
	struct bytes modules = { 0 }, block = { 0 };
	struct pack_names *names = NULL;

	for (size_t i = 0; i < pack->count; i++) {
		struct htally_recording *recording;

		if (refused(pack_member_check(pack, i, &error)) ||
		    refused(pack_member_load(pack, i, HTALLY_LOAD_ALL,
					     &recording, &error)))
			continue;
		name_stacks(recording, naming.symbols);
		naming_add(&naming, recording, 0, &modules);
		htally_recording_close(recording);
	}
	naming_encode(&naming, &block);
	fuzz_check(pack_names_parse(block, 0, &names, &error) != -EBADMSG);
	pack_names_free(names);
	free(modules.data);
	naming_free(&naming);
	symbols_free(naming.symbols);
}

static void mend(uint8_t *file, size_t size)
{
	const size_t at = size - sizeof(struct pack_trailer) +
			  offsetof(struct pack_trailer, sum);
	uint32_t sum;

	if (size < sizeof(struct pack_trailer))
		return;
	sum = htole32((uint32_t)crc32(0, file, (uInt)at));
	memcpy(file + at, &sum, sizeof(sum));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	uint8_t *file = malloc(size + 1);
	struct pack *pack;

	/* The input must not lead us to other files. */
	/* NOLINTNEXTLINE(concurrency-mt-unsafe): there is one thread. */
	unsetenv("HEAPTALLY_DEBUG_PATH");
	fuzz_check(file);
	mend(memcpy(file, data, size), size);
	if (!refused(pack_open(fuzz_file(file, size), &pack, &error))) {
		use(pack);
		pack_release(pack);
	}
	free(file);
	return 0;
}

// SPDX-License-Identifier: MIT
/* What the command works out from a recording that loads: views and findings. */
#include "tools/explain/findings.h"

#include <math.h>
#include <string.h>

#include "stress/fuzz/fuzz.h"
#include "tests/lib/rng.h"
#include "tools/profile/heap.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned int seed);

/* Most bytes are padding, so half the time a word in use goes to an extreme. */
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room,
			       unsigned int seed)
{
	struct rng rng = { seed };
	uint64_t word = 0;
	size_t at = 0;

	if (size < sizeof(word) || rng_below(&rng, 2))
		return LLVMFuzzerMutate(data, size, room);
	for (int tries = 0; !word && tries < 100; tries++) {
		at = rng_below(&rng, size / sizeof(word)) * sizeof(word);
		memcpy(&word, data + at, sizeof(word));
	}
	word = rng_below(&rng, 2) ? UINT64_C(1) << rng_below(&rng, 64) :
				    rng_below(&rng, 2) << 63;
	word -= rng_below(&rng, 2);
	memcpy(data + at, &word, sizeof(word));
	return size;
}

static void use_heap(const struct htally_recording *recording,
		     struct heap_query query)
{
	struct heap heap;

	heap_read(&heap, recording, &query);
	fuzz_check(isfinite(heap.bytes) && isfinite(heap.interval.low) &&
		   isfinite(heap.interval.high) && isfinite(heap.stretch));
	for (size_t i = 0; i < heap.count; i++) {
		struct heap_sum sum = { 0 };
		struct interval interval;

		heap_sum_add(&sum, &heap.shares[i]);
		interval = heap_sum_finish(&sum, &heap);
		fuzz_check(isfinite(sum.bytes) && isfinite(sum.objects) &&
			   isfinite(interval.low) && isfinite(interval.high));
	}
	heap_free(&heap);
}

static void use_heaps(const struct htally_recording *recording)
{
	const struct htally_loaded_profile *profile = recording->profile;

	for (int view = 0; view <= HTALLY_VIEW_SURVIVED; view++) {
		use_heap(recording,
			 (struct heap_query){ .view = view, .labels = true });
		use_heap(recording, (struct heap_query){ view, .raw = true });
	}
	for (size_t i = 0; profile && i < profile->moment_count; i++)
		use_heap(recording,
			 (struct heap_query){ .moment = profile->moments[i],
					      .labels = true });
}

static void use_findings(const struct target *target)
{
	static FILE *nowhere;
	struct symbols *symbols = symbols_new();
	struct findings findings = { 0 };
	struct htally_text text;
	struct htally_json json = htally_json_start(&text);
	char buf[4096];

	if (!nowhere)
		nowhere = fopen("/dev/null", "we");
	findings_read(&findings, target, symbols);
	for (size_t i = 0; i < findings.count; i++)
		fuzz_check(isfinite(findings.items[i].bytes));
	findings_print(nowhere, &findings, "");
	htally_text_to_fd(&text, fileno(nowhere), buf, sizeof(buf));
	htally_json_open(&json, NULL, '{');
	findings_json(&json, &findings);
	htally_json_end_line(&json);
	fuzz_check(!htally_text_finish(&text));
	findings_free(&findings);
	symbols_free(symbols);
}

/* The input must not lead us to other files, or to a process. */
static void isolate(struct target *target)
{
	struct htally_loaded_profile *profile = target->recording->profile;

	target->pid = 0;
	if (!profile)
		return;
	profile->module_count = 0;
	memset(profile->by_number, 0, sizeof(profile->by_number));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char why[256];
	const struct htally_error error = { why, sizeof(why) };
	struct target target;

	if (target_open_file(&target, fuzz_file(data, size), FINDINGS_LOAD,
			     &error))
		return 0;
	isolate(&target);
	use_heaps(target.recording);
	use_findings(&target);
	target_close(&target);
	return 0;
}

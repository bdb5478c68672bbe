// SPDX-License-Identifier: MIT
#include "tests/lib/unwind/rig.h"

#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <unwind.h>

struct htally_unwinder *rig_unwinder;
struct htally_module_record rig_modules[HTALLY_MODULES_MAX];

static uint64_t arena[32768];
static uint64_t strings_lost;
static struct htally_strings strings = { .lost = &strings_lost };

void rig_start(void)
{
	if (rig_unwinder)
		htally_unwinder_free(rig_unwinder);
	else
		tap_require(!htally_intern_init(&strings.set, arena,
						sizeof(arena), 64));
	memset(rig_modules, 0, sizeof(rig_modules));
	rig_unwinder = htally_unwinder_new(rig_modules, &strings);
	tap_require(rig_unwinder);
}

void rig_prepare(struct rig_walk *walk, enum htally_unwind_method method)
{
	pthread_attr_t attr;
	size_t size;
	void *low;

	tap_require(!pthread_getattr_np(pthread_self(), &attr));
	tap_require(!pthread_attr_getstack(&attr, &low, &size));
	pthread_attr_destroy(&attr);
	walk->request = (struct htally_unwind_request){
		.method = method,
		.stack_low = (uintptr_t)low,
		.stack_high = (uintptr_t)low + size,
	};
	walk->trace = (struct htally_trace){ .frames = walk->frames,
					     .capacity = RIG_DEPTH };
}

__noinline void rig_unwind(void *arg)
{
	struct rig_walk *walk = arg;

	walk->request.first = __builtin_return_address(0);
	htally_unwind(rig_unwinder, &walk->request, &walk->trace);
	rig_stay();
}

static _Unwind_Reason_Code note(struct _Unwind_Context *context, void *arg)
{
	struct rig_walk *walk = arg;
	int interrupted;
	const uintptr_t pc = _Unwind_GetIPInfo(context, &interrupted);

	if (!pc || walk->truth_depth == RIG_DEPTH)
		return _URC_END_OF_STACK;
	if (walk->truth_depth || pc == (uintptr_t)walk->request.first)
		walk->truth[walk->truth_depth++] = pc + !!interrupted;
	return _URC_NO_REASON;
}

static bool in_its_module(uint64_t frame)
{
	const uint32_t module = htally_frame_module(frame);
	const uint64_t address = htally_frame_address(frame);

	return module && rig_modules[module - 1].ready &&
	       address > rig_modules[module - 1].start &&
	       address <= rig_modules[module - 1].end;
}

__noinline void rig_compare(void *arg)
{
	struct rig_walk *walk = arg;
	uint32_t i = 0;

	walk->request.first = __builtin_return_address(0);
	htally_unwind(rig_unwinder, &walk->request, &walk->trace);
	walk->truth_depth = 0;
	_Unwind_Backtrace(note, walk);
	while (i < walk->trace.depth && i < walk->truth_depth &&
	       htally_frame_address(walk->frames[i]) == walk->truth[i] &&
	       in_its_module(walk->frames[i]))
		i++;
	walk->agreed = i;
}

bool rig_same(const struct rig_walk *walk)
{
	return !walk->trace.cut && walk->agreed == walk->trace.depth &&
	       walk->agreed == walk->truth_depth && walk->agreed;
}

void rig_explain(const struct rig_walk *walk)
{
	const uint32_t at = walk->agreed;

	tap_diag("%u frames%s, libgcc has %u; frame %u is %" PRIx64
		 ", not %" PRIx64,
		 walk->trace.depth, walk->trace.cut ? " (cut)" : "",
		 walk->truth_depth, at,
		 at < walk->trace.depth ? walk->frames[at] : 0,
		 at < walk->truth_depth ? walk->truth[at] : 0);
}

void rig_check(const struct rig_walk *walk, const char *name)
{
	if (!tap_ok(rig_same(walk), "%s", name))
		rig_explain(walk);
}

const char *rig_path(uint64_t frame)
{
	const uint32_t module = htally_frame_module(frame);

	return htally_string_text((const char *)arena, sizeof(arena),
				  module ? rig_modules[module - 1].path : 0);
}

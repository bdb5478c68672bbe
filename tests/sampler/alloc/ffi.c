// SPDX-License-Identifier: MIT
/* htally_alloc_note() as a foreign function interface finds it: by name. */
#include <stddef.h>
#include <stdint.h>

struct htally_purpose;
struct htally_thread;

typedef void note_fn(struct htally_thread *thread, void *address, size_t size,
		     struct htally_purpose *purpose, uint32_t type);

extern note_fn htally_alloc_note;
extern note_fn *const real_alloc_note;

note_fn *const real_alloc_note = htally_alloc_note;

/* SPDX-License-Identifier: MIT */
/* What the headers of a loaded ELF file say. */
#ifndef HTALLY_LIB_UNWIND_IMAGE_H
#define HTALLY_LIB_UNWIND_IMAGE_H

#include <elf.h>

#include "lib/compiler.h"

/* The smallest page of any machine. */
#define HTALLY_PAGE_MIN 4096

struct htally_span {
	uintptr_t low;
	uintptr_t high;
};

static inline bool htally_span_holds(struct htally_span span, uintptr_t address,
				     uint64_t size)
{
	return address >= span.low && address <= span.high &&
	       size <= span.high - address;
}

struct htally_image {
	const Elf64_Phdr *headers;
	uint32_t count;
	uintptr_t bias;
	const char *name; /* the dynamic linker's; "" for the program */
	struct htally_span span;
};

/* Where a module's unwind data is. Nothing outside the spans is read. */
struct htally_tables {
	struct htally_span index;  /* .eh_frame_hdr; may be empty */
	struct htally_span frames; /* .eh_frame, or the segment that holds it */
};

/* All but the last are wait-free. */

/* Sets the span from the other fields. */
void htally_image_measure(struct htally_image *image);
/* Sets headers, count and span, if an ELF header is mapped at @start. */
bool htally_image_open(struct htally_image *image, uintptr_t start);
/* The first of its type, or NULL. */
const Elf64_Phdr *htally_image_header(const struct htally_image *image,
				      uint32_t type);
/* The readable segment that holds @address, or an empty span. */
struct htally_span htally_image_segment(const struct htally_image *image,
					uintptr_t address);
/* Whether those bytes can be both read and run. */
bool htally_image_is_code(const struct htally_image *image, uintptr_t address,
			  uint32_t size);
/* These two give an empty span if there is none. */
struct htally_span htally_image_build_id(const struct htally_image *image);
struct htally_span htally_image_index(const struct htally_image *image);

/* Finds .eh_frame by the section headers of the file, which are not loaded. */
struct htally_span htally_image_read_frames(const struct htally_image *image,
					    const char *path);

#endif

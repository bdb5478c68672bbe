/* SPDX-License-Identifier: MIT */
/*
 * A frame in one word, and the table of modules that frames refer to.
 *
 *   bits 63-48        bits 47-0
 *   0                 an address in no known module
 *   1 and up          an address in the module of that number, from 1
 *
 * An address is a return address; for an interrupted frame it is the
 * instruction's address plus one. Naming the module at the time of the walk
 * is what keeps a later one at the same address from getting the blame.
 */
#ifndef HTALLY_LIB_UNWIND_FRAME_H
#define HTALLY_LIB_UNWIND_FRAME_H

#include "lib/compiler.h"

#define HTALLY_DEPTH_MAX 65536
#define HTALLY_FRAME_BITS 48

static inline uint64_t htally_frame_pack(uint32_t module, uint64_t rest)
{
	return (uint64_t)module << HTALLY_FRAME_BITS | rest;
}

static inline uint32_t htally_frame_module(uint64_t frame)
{
	return (uint32_t)(frame >> HTALLY_FRAME_BITS);
}

static inline uint64_t htally_frame_address(uint64_t frame)
{
	return frame & ((UINT64_C(1) << HTALLY_FRAME_BITS) - 1);
}

#define HTALLY_MODULES_MAX 1024
#define HTALLY_BUILD_ID_MAX 32

/* Module n is entry n - 1 of the section. Each is written once. */
struct htally_module_record {
	uint32_t ready; /* 1, stored last with release */
	uint32_t path;	/* a string id */
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t file_size; /* these two may be filled in later, or stay 0 */
	uint64_t file_mtime_ns;
	uint32_t build_id_size;
	uint32_t real_path; /* a string id: the kernel's path, if it differs */
	uint32_t
		long_id; /* likewise: all of a longer build id, in hexadecimal */
	uint32_t reserved;
	uint8_t build_id[HTALLY_BUILD_ID_MAX];
};

#endif

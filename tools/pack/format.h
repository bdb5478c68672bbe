/* SPDX-License-Identifier: MIT */
/* The numbers of docs/pack-format.md, which the writer and the reader share. */
#ifndef HTALLY_TOOLS_PACK_FORMAT_H
#define HTALLY_TOOLS_PACK_FORMAT_H

#include "export/read/input.h"

#define PACK_VERSION 1
#define PACK_END_MAGIC "pak\n"

/* Both are little-endian, and a sum is the CRC-32 of all the file before it. */
struct pack_header {
	char magic[8]; /* HTALLY_PACK_MAGIC */
	uint32_t version;
	uint32_t sum;
};

struct pack_trailer {
	uint64_t index_packed;
	uint64_t index_unpacked;
	uint32_t sum;
	char magic[4];
};

/* A member's flag: its host was running. */
#define PACK_WAS_LIVE 0x1u

#define PACK_MIB (UINT64_C(1) << 20)
#define PACK_ALLOWANCE (16 * PACK_MIB)
#define PACK_RATIO 128
#define PACK_MEMBERS_MAX 65536
#define PACK_BINARIES_MAX (1 << 20)
#define PACK_WARNINGS_MAX 64
#define PACK_CHAIN_MAX 1024
#define PACK_BLOCK_MAX (1024 * PACK_MIB)
/* That is held in memory. */
#define PACK_PIPED_MAX (256 * PACK_MIB)
/* A reader may allocate what a recording claims, even if that is all zeros. */
#define PACK_HOLES_MAX (256 * PACK_MIB)

/* What all blocks of a file of @size bytes may unpack to. */
static inline uint64_t pack_unpacked_max(uint64_t size)
{
	return PACK_ALLOWANCE + PACK_RATIO * size;
}

/*
 * The zeros of a snapshot are holes too, but a reader keeps and prints them. So
 * each of @members recordings has a limit on its contents, by its packed size.
 */
static inline uint64_t pack_contents_max(uint64_t packed, uint64_t members)
{
	return PACK_ALLOWANCE / members + PACK_RATIO * packed;
}

/* Holes cost no memory between loads, but each load takes time to pass them. */
static inline uint64_t pack_all_holes_max(uint64_t members)
{
	return 4096 * PACK_MIB + 32 * PACK_MIB * members;
}

/* The text of all names, with each string counted as often as it is used. */
static inline uint64_t pack_spelled_max(uint64_t size)
{
	return 256 * PACK_MIB + 1024 * size;
}

#define pack_damaged(error, what)                                              \
	htally_fail(error, -EBADMSG, "the pack is damaged: %s", what)

#endif

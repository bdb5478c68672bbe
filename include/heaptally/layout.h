/* SPDX-License-Identifier: MIT */
/*
 * Sizes and alignments, for callers that hold our structs without these
 * headers. Every inline function is also a symbol in the archive, for the same
 * callers.
 */
#ifndef HEAPTALLY_LAYOUT_H
#define HEAPTALLY_LAYOUT_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* Each struct that lies in the caller's memory. The numbers never change. */
enum htally_struct {
	HTALLY_STRUCT_OPTS = 1,
	HTALLY_STRUCT_COUNTDOWN = 2,
	HTALLY_STRUCT_CURSOR = 3,
	HTALLY_STRUCT_ROW = 4,
	HTALLY_STRUCT_GC_CYCLE = 5,
	HTALLY_STRUCT_THREAD = 6,
	HTALLY_STRUCT_BUMP = 7,
	HTALLY_STRUCT_ALLOCATION = 8,
	HTALLY_STRUCT_FRAME = 9,
	HTALLY_STRUCT_CENSUS_WRITER = 10,
	HTALLY_STRUCT_CENSUS_WALKER = 11,
	HTALLY_STRUCT_ESTIMATE = 12,
	HTALLY_STRUCT_GC_STACK = 13,
	HTALLY_STRUCT_LOCAL = 14,
	HTALLY_STRUCT_FILTER = 15,
};

/**
 * htally_sizeof() - the size of a struct in this library
 * @which: the struct
 *
 * It may grow in a later version.
 *
 * Context: Wait-free.
 * Return: Bytes; 0 for a number that this version doesn't know.
 */
HTALLY_API size_t htally_sizeof(enum htally_struct which);

/**
 * htally_alignof() - the alignment that a struct needs
 * @which: the struct
 *
 * Context: Wait-free.
 * Return: A power of two; 0 for a number that this version doesn't know.
 */
HTALLY_API size_t htally_alignof(enum htally_struct which);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/layout.h>
#endif

#endif

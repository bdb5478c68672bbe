/* SPDX-License-Identifier: MIT */
/* What the census tests share. */
#ifndef TESTS_SAMPLER_CENSUS_COMMON_H
#define TESTS_SAMPLER_CENSUS_COMMON_H

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tests/lib/child.h"
#include "tests/lib/fixture.h"
#include "tests/lib/threads.h"

#define PAGE 4096
#define AT(address) ((const void *)(uintptr_t)(address))

/* A path in a private folder that goes at exit. Valid for eight calls. */
const char *scratch(const char *name);

/* Instances with the census enabled; the second records to @path. */
struct htally *host_new(struct fake_clock *clock, const char *options);
struct htally *host_recording(const char *path, const char *options);

/* These load the census alone. */
struct htally_recording *capture(struct htally *tally);
struct htally_recording *load(const char *path);

/* The latest census's figures, all 0 if there is none. Not its pages. */
struct htally_census latest(struct htally *tally);

/* Page i of @count lies at (i + 1) * PAGE, and has @live of 64 slots live. */
void report_pages(struct htally *tally, size_t count, size_t live);
/* Whether those are exactly its pages. */
bool has_pages(const struct htally_census *census, size_t count, size_t live);
/* Requests a census of them. Returns what htally_census_end() does. */
int take_census(struct htally *tally, size_t count, size_t live);

const char *type_name(const struct htally_census *census, uint32_t type);

/* A file's text, valid until the next call; "" if there is no such file. */
const char *slurp(const char *path);

#endif

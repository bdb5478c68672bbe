/* SPDX-License-Identifier: MIT */
/* The watched windows of a loaded recording, as pages. See stats/pins/table.h. */
#ifndef HTALLY_EXPORT_READ_PINS_H
#define HTALLY_EXPORT_READ_PINS_H

#include "export/read/profile.h"

/* The part of one object that lies on one page. */
struct htally_pin_piece {
	uint64_t offset;
	uint64_t size;
	uint32_t site; /* an index into htally_loaded_pins.sites */
	bool starts;   /* the object does, so it is counted here */
};

/* A resident page; or the resident part of a large object's inside. */
struct htally_pin_page {
	uint64_t address;
	uint64_t size;
	uint64_t
		weight; /* it stands for so many; 1 if it was sure to be seen */
	const struct htally_pin_piece *pieces; /* by address; none if empty */
	uint32_t piece_count;
	bool large;
};

/* Why a site has less than a whole stack. */
enum htally_pin_stack {
	HTALLY_PIN_WALKED,
	HTALLY_PIN_HOT,	 /* its window was hot: only the caller is known */
	HTALLY_PIN_NONE, /* there was no room for it, or no way to walk it */
};

struct htally_pin_site {
	struct htally_loaded_site site; /* has only a stack */
	enum htally_pin_stack stack;
};

struct htally_loaded_table;

struct htally_loaded_pins {
	uint64_t page_size;
	uint64_t window_size;
	uint64_t one_in; /* of the windows is watched */
	uint64_t windows;
	struct htally_pin_site *sites;
	uint32_t site_count;

	/* When residency was last read, since the host's start; 0 for never. */
	uint64_t read_ns;
	/* Windows that are newer than that. What they used counts as resident. */
	uint64_t windows_unread;
	/* Windows left out, since they hold a forked parent's objects. */
	uint64_t windows_inherited;
	uint64_t
		objects_lost; /* to a full disk, or to a race; their pages may seem empty */
	uint64_t walks;
	uint64_t walks_skipped; /* in hot windows */

	uint32_t last_string; /* the highest id that a frame names */
	struct htally_loaded_table *table;
};

uint64_t htally_pin_page_live(const struct htally_pin_page *page);

/* @page lasts for the call. */
typedef void htally_pin_page_fn(const struct htally_pin_page *page, void *arg);

/* In order of address. */
void htally_pins_visit(const struct htally_loaded_pins *pins,
		       htally_pin_page_fn *fn, void *arg);

/* Estimates for the whole heap, in resident bytes. */
struct htally_pin_totals {
	uint64_t live;
	uint64_t waste; /* the rest of the pages that hold something */
	uint64_t empty;
	uint64_t absent; /* live, but on pages that are not resident */
};

struct htally_pin_totals
htally_pins_totals(const struct htally_loaded_pins *pins);

/*
 * Reads residency afresh, for a host that still runs, from its open
 * /proc/PID/pagemap. @now_ns is from before it starts, so that a reading which the
 * host ends meanwhile counts as the later. Returns 0 or -errno.
 */
int htally_pins_look(struct htally_loaded_pins *pins, int pagemap,
		     uint64_t now_ns);
/* Stores that reading in the recording, which @fd has open for writing. */
int htally_pins_store_look(const struct htally_loaded_pins *pins, int fd);

#endif

/* SPDX-License-Identifier: MIT */
/* The heap profile in a recording that was opened with HTALLY_LOAD_PROFILE. */
#ifndef HEAPTALLY_PROFILE_H
#define HEAPTALLY_PROFILE_H

#include <heaptally/alloc.h>
#include <heaptally/recording.h>

HTALLY_BEGIN_DECLS

/* Which of the sampled allocations a figure covers. */
enum htally_view {
	HTALLY_VIEW_LIVE,      /* not yet freed */
	HTALLY_VIEW_ALLOCATED, /* all so far */
	HTALLY_VIEW_PEAK,      /* live when the heap was largest */
	/* Live after the last collection: see htally_recording_survivors(). */
	HTALLY_VIEW_SURVIVED,
};

/* The length of a site's arrays, which have the first three views. */
#define HTALLY_VIEWS 3

/* Class n holds lifetimes under 10^n x 10 us; the last, all from 10 s up. */
#define HTALLY_LIFETIME_CLASSES 8

/* Both fields add up over sites. htally_estimate_interval() gives bounds. */
struct htally_estimate {
	double value;
	double variance;
};

/**
 * struct htally_site - what one stack allocated, for one purpose and type
 * @space: the name of the purpose's space; "" for none
 * @purpose: "" for none
 * @type: "" for none
 * @depth: the frames in its stack
 * @cut: the stack went on beyond those
 * @overflow: it has no stack, and holds all of its purpose that found no room
 * @samples: how many samples it has had
 * @bytes: by enum htally_view
 * @objects: by enum htally_view
 * @lifetimes: the estimated objects that were freed, by lifetime class
 * @label: of a slice, from htally_site_slice(); "" for none
 * @survived_bytes: in HTALLY_VIEW_SURVIVED; the live ones unless @collected
 * @survived_objects: likewise
 * @collected: a collector looks after it, so its live figures include garbage
 * @biased: its variances mean nothing; see htally_recording_bias()
 *
 * Later versions may add fields at the end.
 */
struct htally_site {
	const char *space;
	const char *purpose;
	const char *type;
	uint32_t depth;
	bool cut;
	bool overflow;
	uint64_t samples;
	struct htally_estimate bytes[HTALLY_VIEWS];
	struct htally_estimate objects[HTALLY_VIEWS];
	double lifetimes[HTALLY_LIFETIME_CLASSES];
	const char *label;
	struct htally_estimate survived_bytes;
	struct htally_estimate survived_objects;
	bool collected;
	bool biased;
};

/**
 * struct htally_survivors_mark - the host's latest htally_mark_survivors()
 * @time_ns: since htally_new()
 * @collection: the number of the collection, from 1; 0 if none had started
 *
 * Later versions may add fields at the end.
 */
struct htally_survivors_mark {
	uint64_t time_ns;
	uint64_t collection;
};

/**
 * htally_recording_has_profile() - tell an absent profile from an empty one
 * @recording: the recording
 *
 * Context: Wait-free.
 * Return: Whether it has room for a profile, and that was loaded.
 */
HTALLY_API bool
htally_recording_has_profile(const struct htally_recording *recording);

/**
 * htally_recording_site() - a site, in no particular order
 * @recording: a recording opened with HTALLY_LOAD_PROFILE
 * @index: from 0
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_site *
htally_recording_site(const struct htally_recording *recording, size_t index);

/**
 * htally_site_bytes() - a site's bytes in any view
 * @site: a site or a slice
 * @view: the view
 *
 * Context: Wait-free.
 * Return: The estimate.
 */
HTALLY_API struct htally_estimate
htally_site_bytes(const struct htally_site *site, enum htally_view view);

/**
 * htally_site_objects() - a site's objects in any view
 * @site: a site or a slice
 * @view: the view
 *
 * Context: Wait-free.
 * Return: The estimate.
 */
HTALLY_API struct htally_estimate
htally_site_objects(const struct htally_site *site, enum htally_view view);

/**
 * htally_recording_survivors() - when HTALLY_VIEW_SURVIVED was taken
 * @recording: a recording opened with HTALLY_LOAD_PROFILE
 *
 * Context: Wait-free.
 * Return: The mark, for as long as @recording lasts; or NULL if the host has
 * made none, and that view is then the live one.
 */
HTALLY_API const struct htally_survivors_mark *
htally_recording_survivors(const struct htally_recording *recording);

/**
 * htally_recording_bias() - why the host does not trust its own sampler
 * @recording: a recording opened with HTALLY_LOAD_PROFILE
 *
 * Context: Wait-free.
 * Return: What it gave to htally_mark_biased(), for as long as @recording
 * lasts; or NULL.
 */
HTALLY_API const char *
htally_recording_bias(const struct htally_recording *recording);

/**
 * htally_site_slice() - what one label has of a site
 * @site: from htally_recording_site()
 * @index: from 0; every site has at least one slice
 *
 * A slice is a site with the same stack, purpose and type, and with a label. The
 * slices add up to @site. A site with only one label is its own slice.
 *
 * Context: Wait-free.
 * Return: It, for as long as the recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_site *
htally_site_slice(const struct htally_site *site, size_t index);

/**
 * htally_site_frames() - read a site's stack, innermost frame first
 * @recording: the recording
 * @site: one of its sites
 * @frames: receives them; their strings and modules last as long as @recording
 * @count: the room in @frames
 *
 * Context: Wait-free.
 * Return: How many were stored: the site's depth, or @count if that is less.
 */
HTALLY_API size_t htally_site_frames(const struct htally_recording *recording,
				     const struct htally_site *site,
				     struct htally_frame *frames, size_t count);

/**
 * htally_recording_module() - a module that some stack passed through
 * @recording: a recording opened with HTALLY_LOAD_PROFILE
 * @index: from 0
 *
 * Two modules share addresses if one was loaded where the other had been.
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_module *
htally_recording_module(const struct htally_recording *recording, size_t index);

/**
 * htally_estimate_interval() - the 95% confidence interval of an estimate
 * @estimate: a site's, or the sum of several
 * @low: receives the lower bound
 * @high: receives the upper bound
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_estimate_interval(struct htally_estimate estimate,
					 double *low, double *high);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/profile.h>
#endif

#endif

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
};

/* The length of an array by enum htally_view. */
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

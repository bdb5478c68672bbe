/* SPDX-License-Identifier: MIT */
/* What <heaptally/profile.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_PROFILE_H
#define HEAPTALLY_DISABLED_PROFILE_H

HTALLY_BEGIN_DECLS

HTALLY_API bool
htally_recording_has_profile(const struct htally_recording *recording)
{
	(void)recording;
	return false;
}

HTALLY_API const struct htally_site *
htally_recording_site(const struct htally_recording *recording, size_t index)
{
	(void)recording, (void)index;
	return NULL;
}

HTALLY_API const struct htally_site *
htally_site_slice(const struct htally_site *site, size_t index)
{
	(void)site, (void)index;
	return NULL;
}

HTALLY_API size_t htally_site_frames(const struct htally_recording *recording,
				     const struct htally_site *site,
				     struct htally_frame *frames, size_t count)
{
	(void)recording, (void)site, (void)frames, (void)count;
	return 0;
}

HTALLY_API const struct htally_module *
htally_recording_module(const struct htally_recording *recording, size_t index)
{
	(void)recording, (void)index;
	return NULL;
}

HTALLY_API void htally_estimate_interval(struct htally_estimate estimate,
					 double *low, double *high)
{
	*low = *high = estimate.value;
}

HTALLY_API struct htally_estimate
htally_site_bytes(const struct htally_site *site, enum htally_view view)
{
	(void)view;
	return site->survived_bytes;
}

HTALLY_API struct htally_estimate
htally_site_objects(const struct htally_site *site, enum htally_view view)
{
	(void)view;
	return site->survived_objects;
}

HTALLY_API const struct htally_survivors_mark *
htally_recording_survivors(const struct htally_recording *recording)
{
	(void)recording;
	return NULL;
}

HTALLY_API const char *
htally_recording_bias(const struct htally_recording *recording)
{
	(void)recording;
	return NULL;
}

HTALLY_END_DECLS

#endif

/* SPDX-License-Identifier: MIT */
/* What <heaptally/recording.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_RECORDING_H
#define HEAPTALLY_DISABLED_RECORDING_H

HTALLY_BEGIN_DECLS

HTALLY_API const char *htally_recording_path(const struct htally *tally)
{
	(void)tally;
	return NULL;
}

HTALLY_API int htally_inherit(struct htally *tally,
			      const struct htally_snapshot *parent,
			      uint32_t parent_pid)
{
	(void)tally, (void)parent, (void)parent_pid;
	return 0;
}

HTALLY_API int htally_reserve(struct htally *tally, uint32_t samples,
			      uint32_t events)
{
	(void)tally;
	(void)samples;
	(void)events;
	return 0;
}

HTALLY_API void htally_set_title(struct htally *tally, const char *title)
{
	(void)tally, (void)title;
}

HTALLY_API void htally_note_deed(struct htally *tally, enum htally_deed deed,
				 int value)
{
	(void)tally, (void)deed, (void)value;
}

HTALLY_API int htally_recording_dir(char *buf, size_t size)
{
	if (buf && size)
		*buf = '\0';
	return 0;
}

HTALLY_API int htally_recording_open(const char *path, uint32_t load,
				     struct htally_recording **out, char *err,
				     size_t err_size)
{
	(void)path, (void)load, (void)err, (void)err_size;
	HTALLY_GIVE(out, struct htally_recording);
	return 0;
}

HTALLY_API int htally_recording_capture(struct htally *tally, uint32_t load,
					struct htally_recording **out,
					char *err, size_t err_size)
{
	(void)tally, (void)load, (void)err, (void)err_size;
	HTALLY_GIVE(out, struct htally_recording);
	return 0;
}

HTALLY_API void htally_recording_close(struct htally_recording *recording)
{
	(void)recording;
}

HTALLY_API const struct htally_host *
htally_recording_host(const struct htally_recording *recording)
{
	static const struct htally_host host = {
		"", "", 0, 1, 0, 0, 0, HTALLY_HOST_LIVE, 0, false, "", 0
	};

	(void)recording;
	return &host;
}

HTALLY_API const struct htally_snapshot *
htally_recording_current(const struct htally_recording *recording)
{
	(void)recording;
	return HTALLY_HANDLE(struct htally_snapshot);
}

HTALLY_API const struct htally_snapshot *
htally_recording_history(const struct htally_recording *recording, size_t index)
{
	(void)recording, (void)index;
	return NULL;
}

HTALLY_API const struct htally_event *
htally_recording_event(const struct htally_recording *recording, size_t index)
{
	(void)recording, (void)index;
	return NULL;
}

HTALLY_API uint64_t
htally_recording_events_missing(const struct htally_recording *recording)
{
	(void)recording;
	return 0;
}

HTALLY_API const struct htally_crossing *
htally_recording_crossing(const struct htally_recording *recording,
			  size_t index)
{
	(void)recording, (void)index;
	return NULL;
}

HTALLY_END_DECLS

#endif

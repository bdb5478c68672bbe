/* SPDX-License-Identifier: MIT */
/*
 * Reading a host from outside, be it running, hung or killed.
 *
 * Opening a recording copies and checks what was asked for, without the
 * host's help and without pausing it. The copy never changes, so the calls
 * that read it can't fail and may overlap. Open it again for newer values.
 */
#ifndef HEAPTALLY_RECORDING_H
#define HEAPTALLY_RECORDING_H

#include <heaptally/gc.h>
#include <heaptally/snapshot.h>

HTALLY_BEGIN_DECLS

struct htally_recording;

/*
 * What to load beside the host's description and its current counters. Flags
 * that this version doesn't know are ignored.
 */
#define HTALLY_LOAD_HISTORY 0x1u
#define HTALLY_LOAD_EVENTS 0x2u
#define HTALLY_LOAD_PROFILE 0x4u
#define HTALLY_LOAD_CENSUS 0x8u
#define HTALLY_LOAD_CROSSINGS 0x10u
#define HTALLY_LOAD_ALL 0xffffffffu

enum htally_host_state {
	HTALLY_HOST_LIVE = 1,
	HTALLY_HOST_EXITED, /* through exit(), or as it noted */
	HTALLY_HOST_DIED,   /* gone otherwise: killed, or crashed */
};

/* What the library can't see a process do. */
enum htally_deed {
	HTALLY_DEED_CHILD = 1,	 /* it starts another process */
	HTALLY_DEED_EXEC,	 /* the value is 1 if a new recording is due */
	HTALLY_DEED_EXEC_FAILED, /* takes that back */
	HTALLY_DEED_EXIT,	 /* the value is its exit status */
};

#define HTALLY_TITLE_SIZE 128

/**
 * struct htally_host - who made a recording
 * @name: the name option, or the program's name
 * @program: the path of its executable; may be empty
 * @started_ns: when the instance was made, since the Unix epoch
 * @gc_page_bytes: the size of the pages in GC events
 * @pid: its process id, in its own namespace
 * @uid: its effective user id
 * @instance: 0 for the first instance that the process made, and so on
 * @state: an enum htally_host_state
 * @signal: the signal that ended it, if a supervisor noted one; or 0
 * @rseq: whether it counts with restartable sequences
 * @title: what it gave to htally_set_title(); may be empty
 * @group: its option record-group, or 0
 *
 * Later versions may add fields at the end.
 */
struct htally_host {
	const char *name;
	const char *program;
	uint64_t started_ns;
	uint64_t gc_page_bytes;
	uint32_t pid;
	uint32_t uid;
	uint32_t instance;
	uint32_t state;
	uint32_t signal;
	bool rseq;
	const char *title;
	uint64_t group;
};

enum htally_event_kind {
	HTALLY_EVENT_GC_REQUEST = 1,
	HTALLY_EVENT_GC_START,
	HTALLY_EVENT_GC_END,
	HTALLY_EVENT_RESERVED_PAGES,
};

/**
 * struct htally_event - one GC event
 * @kind: an enum htally_event_kind
 * @time_ns: since htally_new()
 * @reserved_pages: as the host gave it
 * @total_pages: as the host gave it, which may be HTALLY_OFF
 * @cycle: start and end: the collection's number, from 1; 0 for a lone end
 * @latency_ns: start: the time since the earliest waiting request, or 0
 * @alloc_rate: start: pages a second allocated since the previous end
 * @pause_ns: end: what the host gave, or else the time since its start
 * @reclaimed_pages: end: how far reserved pages fell since its start
 * @space: request: the space's name, or ""
 * @reason: request: the reason, or ""
 * @gc_kind: start and end: the name of the collection's kind, or ""
 * @outer_cycle: start and end: the number of the collection that this one ran
 *	inside, whose pause and pages include its own; 0 if none, or until that ends
 *
 * Later versions may add fields at the end.
 */
struct htally_event {
	uint32_t kind;
	uint64_t time_ns;
	uint64_t reserved_pages;
	uint64_t total_pages;
	uint64_t cycle;
	uint64_t latency_ns;
	uint64_t alloc_rate;
	uint64_t pause_ns;
	uint64_t reclaimed_pages;
	const char *space;
	char reason[HTALLY_GC_REASON_SIZE];
	const char *gc_kind;
	uint64_t outer_cycle;
};

/**
 * struct htally_crossing - one firing of a limit
 * @number: from 1, over all limits; a forked child goes on from its parent's
 * @time_ns: since htally_new()
 * @kind: HTALLY_ROW_PURPOSE, or HTALLY_ROW_MAPPED for a limit on a space
 * @space: the space's name
 * @name: the purpose's name; "total" for a space
 * @limit: the units that it was set to
 * @live: what its callback was given
 * @unit_bytes: the size of a unit
 *
 * Later versions may add fields at the end.
 */
struct htally_crossing {
	uint64_t number;
	uint64_t time_ns;
	uint32_t kind;
	const char *space;
	const char *name;
	int64_t limit;
	int64_t live;
	uint64_t unit_bytes;
};

/**
 * htally_recording_path() - the file that an instance records to
 * @tally: the instance
 *
 * Context: Wait-free.
 * Return: An absolute path that lasts as long as @tally; NULL without the
 * record option, and in a forked child.
 */
HTALLY_API const char *htally_recording_path(const struct htally *tally);

#define HTALLY_RESERVE_ALL UINT32_MAX

/**
 * htally_reserve() - give a growing recording the disk space that it needs next
 * @tally: the instance
 * @samples: how many allocation samples may come before the next call, from all
 *	threads; or HTALLY_RESERVE_ALL for the whole file, and no more calls
 * @events: likewise, how many GC events and crossings of limits
 *
 * With the option record-grows, a table is full where its reserved room ends,
 * and what does not fit is a counted loss. Call this before each poll, and
 * before the first sample, event, type or label. Without the option it does
 * nothing.
 *
 * Context: Any thread, or a signal handler. It takes no lock, but is not
 * wait-free: when a table is nearly full it makes system calls. It keeps errno.
 * Return: 0; -ENOSPC if the disk is full, or keep-free forbids it; or -ENOMEM.
 */
HTALLY_API int htally_reserve(struct htally *tally, uint32_t samples,
			      uint32_t events);

/**
 * htally_inherit() - start a forked child's instance with its parent's counts
 * @tally: an instance that the child has made, with its purposes added
 * @parent: a snapshot that the child took of the instance that it inherited
 * @parent_pid: the id of the process that forked, as that one saw it
 *
 * Each purpose starts with the live units of the parent's of the same name, so
 * that the child may free them. Its recording says that they are inherited: no
 * stack of the child's is blamed for them, and readers that add processes up
 * count them once.
 *
 * Context: Before other threads use @tally.
 * Return: 0; -EEXIST if it was called before; -ENOSPC if @tally has more than
 * 256 names; -EINVAL if a pointer is NULL.
 */
HTALLY_API int htally_inherit(struct htally *tally,
			      const struct htally_snapshot *parent,
			      uint32_t parent_pid);

/**
 * htally_set_title() - tell this process from others of the same name
 * @tally: the instance
 * @title: such as "worker 3"; cut to fit HTALLY_TITLE_SIZE. NULL is as empty
 *
 * A reader that comes during the call may get parts of two titles.
 *
 * Context: Any, also a signal handler. Wait-free.
 */
HTALLY_API void htally_set_title(struct htally *tally, const char *title);

/**
 * htally_note_deed() - tell the recording what the process is about to do
 * @tally: the instance
 * @deed: what it does; one that this version doesn't know is ignored
 * @value: as enum htally_deed says, or 0
 *
 * Call it before _exit() or exec, or the recording will say that the process
 * died. After vfork(), the child may note only HTALLY_DEED_CHILD.
 *
 * Context: Any, also a signal handler. HTALLY_DEED_EXIT makes system calls.
 */
HTALLY_API void htally_note_deed(struct htally *tally, enum htally_deed deed,
				 int value);

/**
 * htally_recording_dir() - the folder where record=auto puts its files
 * @buf: receives the path; the folder may not exist yet
 * @size: the size of @buf
 *
 * Context: Reads the environment.
 * Return: 0 or -ENAMETOOLONG.
 */
HTALLY_API int htally_recording_dir(char *buf, size_t size);

/**
 * htally_recording_open() - load a recording
 * @path: the file
 * @load: HTALLY_LOAD_* flags, or 0
 * @out: receives it, to be freed with htally_recording_close()
 * @err: receives a one-line cause on failure, without the path; may be NULL
 * @err_size: the size of @err
 *
 * Nothing in the file is trusted.
 *
 * Context: Allocates and reads.
 * Return: 0; -ENOEXEC if it is no recording, or is a pack; -ENOTSUP if it is
 * from a newer version; -EBADMSG if it is cut or corrupt; -EFBIG if its history
 * would take over 1 GiB; -EAGAIN if a live host kept overwriting what was being
 * read; -ENOMEM; or the error from reading it.
 */
HTALLY_API int htally_recording_open(const char *path, uint32_t load,
				     struct htally_recording **out, char *err,
				     size_t err_size);

/**
 * htally_recording_capture() - load this process's own instance
 * @tally: the instance, which needs no record option
 * @load: HTALLY_LOAD_* flags, or 0
 * @out: receives a copy that may outlive @tally
 * @err: receives a one-line cause on failure; may be NULL
 * @err_size: the size of @err
 *
 * Context: Allocates. Other threads may go on using @tally.
 * Return: As htally_recording_open(); or -ECHILD as htally_snapshot_take().
 */
HTALLY_API int htally_recording_capture(struct htally *tally, uint32_t load,
					struct htally_recording **out,
					char *err, size_t err_size);

/**
 * htally_recording_close() - free a recording and all that it handed out
 * @recording: the recording, or NULL
 *
 * Context: Any that may call free().
 */
HTALLY_API void htally_recording_close(struct htally_recording *recording);

/**
 * htally_recording_host() - who made a recording
 * @recording: the recording
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; never NULL.
 */
HTALLY_API const struct htally_host *
htally_recording_host(const struct htally_recording *recording);

/**
 * htally_recording_current() - the counters as they stood when it was opened
 * @recording: the recording
 *
 * For a host that is gone these are its last values, and the time is that of
 * its exit, or of its last sample or event.
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; never NULL.
 */
HTALLY_API const struct htally_snapshot *
htally_recording_current(const struct htally_recording *recording);

/**
 * htally_recording_history() - a past snapshot, oldest first
 * @recording: a recording opened with HTALLY_LOAD_HISTORY
 * @index: from 0
 *
 * The recent ones are all there. Older ones are thinned, and the high field
 * of a row then covers those that were left out before it.
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_snapshot *
htally_recording_history(const struct htally_recording *recording,
			 size_t index);

/**
 * htally_recording_event() - a GC event, oldest first
 * @recording: a recording opened with HTALLY_LOAD_EVENTS
 * @index: from 0
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_event *
htally_recording_event(const struct htally_recording *recording, size_t index);

/**
 * htally_recording_events_missing() - events that happened but are not there
 * @recording: a recording opened with HTALLY_LOAD_EVENTS
 *
 * Context: Wait-free.
 * Return: How many were overwritten, lost, or still being written.
 */
HTALLY_API uint64_t
htally_recording_events_missing(const struct htally_recording *recording);

/**
 * htally_recording_crossing() - a firing of a limit, oldest first
 * @recording: a recording opened with HTALLY_LOAD_CROSSINGS
 * @index: from 0
 *
 * Only the latest are kept, an eighth as many as the option events says.
 * HTALLY_STAT_LIMIT_CROSSINGS counts them all.
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL past the last.
 */
HTALLY_API const struct htally_crossing *
htally_recording_crossing(const struct htally_recording *recording,
			  size_t index);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/recording.h>
#endif

#endif

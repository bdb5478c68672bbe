/* SPDX-License-Identifier: MIT */
/*
 * The page census: which types keep a fragmented heap's pages in use.
 *
 * A host calls htally_census_enable() once. Then, for each collection:
 *
 *	taking = htally_census_begin(tally);
 *	if (taking) on each sweeping thread:
 *		htally_census_open(&writer, tally);
 *		htally_census_add_page(), and htally_census_add_slot() for each
 *		or htally_census_add_mixed_page(), and htally_census_add_object()
 *		htally_census_close(&writer);
 *	if (taking), once the world runs again:
 *		htally_census_end(tally, NULL, 0);
 *
 * Up to the last call this only copies runs of types into bounded memory. A
 * host with no collection uses htally_census_turn() in place of the first call
 * and htally_census_turn_end() in place of the last.
 *
 * Where the library was configured with --disable-page-census, no census ever
 * begins, and pkg-config defines HTALLY_NO_CENSUS so that the compiler knows.
 */
#ifndef HEAPTALLY_CENSUS_H
#define HEAPTALLY_CENSUS_H

#include <heaptally/recording.h>

HTALLY_BEGIN_DECLS

/* In place of a type: the slot is free, or its object is dead. */
#define HTALLY_GARBAGE UINT32_MAX

/* Values of the census option, beside HTALLY_OFF and every Nth collection. */
#define HTALLY_CENSUS_EVERY UINT64_C(1)
#define HTALLY_CENSUS_EXIT (UINT64_MAX - 1)

/* The most slots in a page, and the most bytes in one of mixed sizes. */
#define HTALLY_CENSUS_SLOTS_MAX (UINT32_C(1) << 24)
/* Threads that take turns wait this long for the next one. */
#define HTALLY_CENSUS_PATIENCE_NS UINT64_C(2000000000)

struct htally_census_chunk;
struct htally_census_draft;

/* One sweeping thread's state. Its fields are not API. */
struct htally_census_writer {
	uint32_t type; /* of the run that is being counted */
	uint32_t state;
	uint64_t count;
	uint64_t slots_left;
	uint64_t pages_lost;
	uint64_t pages_invalid;
	struct htally *tally;
	struct htally_census_draft *draft;
	uint8_t *types;
	uint64_t type_limit;
	struct htally_census_chunk *chunk;
	unsigned char *page;
	unsigned char *cursor;
	unsigned char *end;
	uint64_t mixed_address;
	uint32_t mixed_size; /* 0 unless such a page is being reported */
	uint32_t run_start;
	uint32_t run_end;
	uint32_t run_type;
	uint32_t run_objects;
	uint32_t reserved;
};

/* The state of one thread that walks its own pages. Its fields are not API. */
struct htally_census_walker {
	struct htally *tally;
	uint64_t number;
	uint64_t forks;
	uint64_t reserved[2];
};

/**
 * htally_census_enable() - say that this host reports its pages
 * @tally: the instance
 *
 * Maps the address space that the census-space option asks for. Memory is used
 * only for what a census needs. A second call does nothing.
 *
 * Context: Takes a mutex and makes system calls.
 * Return: 0; -EINVAL; -ENOMEM; -ENOTSUP if the census was compiled out, or the
 * module that made @tally links none; or -ECHILD in a child that bypassed the
 * fork handlers. After one of the last three the other calls are still safe,
 * and no census begins.
 */
HTALLY_API int htally_census_enable(struct htally *tally);

/**
 * htally_census_request() - ask for a census at the next chance
 * @tally: the instance
 * @path: a file to write it to as well, as htally_census_write_json() does;
 *	it is copied, and opened when the census ends. Or NULL.
 *
 * Context: Wait-free, so a signal handler may call it.
 * Return: 0; -ENOTSUP without htally_census_enable(); -ENAMETOOLONG; -EINVAL
 * for an empty path; or -EBUSY if another file is still to be written.
 */
HTALLY_API int htally_census_request(struct htally *tally, const char *path);

/**
 * htally_census_wanted() - tell whether someone is waiting for a census
 * @tally: the instance
 *
 * A collector that asks this when a limit check fails, and collects if so,
 * answers "heaptally pages" at once, and not only at its next collection.
 *
 * Context: Wait-free.
 * Return: true if htally_census_begin() would begin one on request.
 */
HTALLY_API bool htally_census_wanted(struct htally *tally);

/**
 * htally_census_exiting() - say that the host is about to end
 * @tally: the instance
 *
 * With census=exit, this requests a census.
 *
 * Context: Wait-free.
 * Return: As htally_census_wanted(): the host should then collect once more.
 */
HTALLY_API bool htally_census_exiting(struct htally *tally);

/**
 * htally_census_begin() - begin a census, if one is due in this collection
 * @tally: the instance
 *
 * Call it once in each collection, before the sweep: census=N counts the calls.
 *
 * Context: Wait-free.
 * Return: true if the sweep should report, and htally_census_end() must follow.
 * While one census is under way, no other begins.
 */
HTALLY_API bool htally_census_begin(struct htally *tally);

/**
 * htally_census_open() - start reporting pages on this thread
 * @writer: the state; any number may be open at once
 * @tally: an instance whose census has begun
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_open(struct htally_census_writer *writer,
				   struct htally *tally);

/**
 * htally_census_add_page() - report a page, whose slots follow
 * @writer: an open writer
 * @address: where it starts
 * @size: in bytes, with any header and tail
 * @object_size: of each slot; may be 0 if no slots follow
 *
 * Pages come in any order. One with no live slot is empty. One with more slots
 * than fit in it is left out, and counted as invalid.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_add_page(struct htally_census_writer *writer,
				       const void *address, size_t size,
				       size_t object_size);

/**
 * htally_census_add_slot() - report the page's next slot
 * @writer: an open writer
 * @type: from htally_type(), 0 if unknown, or HTALLY_GARBAGE
 *
 * Context: Wait-free.
 */
HTALLY_INLINE void htally_census_add_slot(struct htally_census_writer *writer,
					  uint32_t type);

/**
 * htally_census_add_slots() - report the page's next slots, all alike
 * @writer: an open writer
 * @type: as for htally_census_add_slot()
 * @count: how many; may be 0
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_add_slots(struct htally_census_writer *writer,
					uint32_t type, size_t count);

/**
 * htally_census_add_large() - report an object that has its memory to itself
 * @writer: an open writer
 * @address: where that memory starts
 * @size: its size in bytes
 * @object_size: how much of it the object needs
 * @type: as for htally_census_add_slot()
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_add_large(struct htally_census_writer *writer,
					const void *address, size_t size,
					size_t object_size, uint32_t type);

/**
 * htally_census_add_mixed_page() - report a page whose objects differ in size
 * @writer: an open writer
 * @address: where it starts
 * @size: in bytes; at most HTALLY_CENSUS_SLOTS_MAX
 *
 * Its live objects follow, from htally_census_add_object(). One census may have
 * pages of both kinds, in any order.
 *
 * Context: Wait-free.
 */
HTALLY_API void
htally_census_add_mixed_page(struct htally_census_writer *writer,
			     const void *address, size_t size);

/**
 * htally_census_add_object() - report a mixed page's next live object
 * @writer: an open writer
 * @address: where the object starts, which may be before the page
 * @size: all of its bytes, which may reach past the page
 * @type: as for htally_census_add_slot()
 *
 * Objects come in order of address. Report one that crosses a page's end on
 * each page that it touches: each gets its own part of the bytes, and the first
 * counts the object. One of size 0, or of type HTALLY_GARBAGE, is ignored.
 *
 * If an object is out of order, overlaps the last, or lies outside the page,
 * the page is left out, and counted as invalid.
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_add_object(struct htally_census_writer *writer,
					 const void *address, size_t size,
					 uint32_t type);

/**
 * htally_census_close() - finish reporting pages on this thread
 * @writer: an open writer
 *
 * Context: Wait-free.
 */
HTALLY_API void htally_census_close(struct htally_census_writer *writer);

/**
 * htally_census_end() - make the census the latest, and write it out
 * @tally: the instance, with every writer closed
 * @err: receives a one-line cause on failure; may be NULL
 * @err_size: the size of @err
 *
 * It goes into the recording, and to the file that a request named. Until
 * then the previous census stands, also if the host is killed.
 *
 * Context: After the pause, on any thread. Takes a mutex and makes system
 * calls. Calls malloc() only if a file was named. Keeps errno.
 * Return: 0, -EINVAL if none had begun, or the error from writing.
 */
HTALLY_API int htally_census_end(struct htally *tally, char *err,
				 size_t err_size);

/**
 * htally_census_join() - enrol a thread that walks its own pages
 * @walker: its state
 * @tally: the instance
 *
 * Its first turn is in the next census that begins.
 *
 * Context: Waits for another thread's turn to end.
 */
HTALLY_API void htally_census_join(struct htally_census_walker *walker,
				   struct htally *tally);

/**
 * htally_census_turn() - at a safepoint, ask whether to walk one's pages now
 * @walker: an enrolled thread's state
 *
 * On request, each enrolled thread gets one turn, and no two overlap. A thread
 * that finds another walking goes on, and has its turn at a later safepoint.
 * When none has come for HTALLY_CENSUS_PATIENCE_NS, one that has walked gets
 * a call to htally_census_end() made here, and the rest count as missing.
 *
 * Context: Wait-free, except when it so ends a census.
 * Return: true if the thread should open a writer, report its pages, close it,
 * and call htally_census_turn_end().
 */
HTALLY_API bool htally_census_turn(struct htally_census_walker *walker);

/**
 * htally_census_turn_end() - let the next thread walk
 * @walker: the state whose turn it is
 * @err: receives a one-line cause on failure; may be NULL
 * @err_size: the size of @err
 *
 * Context: Wait-free, except that the last turn calls htally_census_end().
 * Return: 0, or what that returned.
 */
HTALLY_API int htally_census_turn_end(struct htally_census_walker *walker,
				      char *err, size_t err_size);

/**
 * htally_census_leave() - stop expecting a thread, as it exits or blocks
 * @walker: an enrolled thread's state, outside its turn
 *
 * Until htally_census_join() enrols it again, calls on @walker do nothing.
 *
 * Context: Waits for another thread's turn to end. Calls htally_census_end()
 * if only this thread was awaited.
 */
HTALLY_API void htally_census_leave(struct htally_census_walker *walker);

/**
 * struct htally_census_run - neighbouring slots that are alike
 * @type: an index into the census's @types, or HTALLY_GARBAGE
 * @count: how many; at least 1
 */
struct htally_census_run {
	uint32_t type;
	uint32_t count;
};

/**
 * struct htally_census_page - a page, or a large object, as it was reported
 * @address: where it starts
 * @size: in bytes; at least 1, and at least @slots times @object_size
 * @object_size: of each slot; 0 only if there are none
 * @runs: its slots, in order
 * @run_count: the length of @runs
 * @slots: the sum of the runs' counts
 * @live_slots: those that are not garbage
 * @large: it is one object, from htally_census_add_large()
 * @run_objects: NULL, unless it has objects of mixed sizes. Then each byte is a
 *	slot, so @object_size is 1, and this says how many objects start in each
 *	run: 0 for garbage, or for the end of an object from the page before.
 *
 * Later versions may add fields at the end.
 */
struct htally_census_page {
	uint64_t address;
	uint64_t size;
	uint64_t object_size;
	const struct htally_census_run *runs;
	uint32_t run_count;
	uint32_t slots;
	uint32_t live_slots;
	bool large;
	const uint32_t *run_objects;
};

/**
 * struct htally_census - a complete census
 * @number: 1 for the host's first, and so on
 * @time_ns: when it began, since htally_new()
 * @duration_ns: from then until its last writer closed
 * @page_count: pages and large objects, for htally_census_page_at(); the sum
 *	of their sizes is under 2^63
 * @pages_lost: those left out because census-space ran out
 * @pages_invalid: those left out because the host's figures made no sense
 * @space: the census-space option, in bytes
 * @types: the names of the types, all different; "(unknown)" stands for 0
 * @type_count: the length of @types
 * @threads_missing: threads that did not take their turn
 * @collected: a collection took it, not threads in turn
 *
 * Later versions may add fields at the end.
 */
struct htally_census {
	uint64_t number;
	uint64_t time_ns;
	uint64_t duration_ns;
	uint64_t page_count;
	uint64_t pages_lost;
	uint64_t pages_invalid;
	uint64_t space;
	const char *const *types;
	uint32_t type_count;
	uint32_t threads_missing;
	bool collected;
};

/**
 * htally_recording_census() - the latest complete census
 * @recording: a recording opened with HTALLY_LOAD_CENSUS
 *
 * Context: Wait-free.
 * Return: It, for as long as @recording lasts; or NULL if there is none.
 */
HTALLY_API const struct htally_census *
htally_recording_census(const struct htally_recording *recording);

/**
 * htally_recording_takes_census() - tell whether a host reports its pages
 * @recording: a recording opened with HTALLY_LOAD_CENSUS
 *
 * Context: Wait-free.
 * Return: true if it called htally_census_enable(), with success.
 */
HTALLY_API bool
htally_recording_takes_census(const struct htally_recording *recording);

/**
 * htally_census_page_at() - a page or large object, lowest address first
 * @census: from htally_recording_census()
 * @index: from 0
 *
 * Context: Wait-free.
 * Return: It, for as long as @census lasts; or NULL past the last.
 */
HTALLY_API const struct htally_census_page *
htally_census_page_at(const struct htally_census *census, size_t index);

/**
 * htally_census_write_json() - write a census in the layout of Julia's page
 *	profile, as valid JSON
 * @census: from htally_recording_census()
 * @fd: where to
 *
 * Context: Allocates and writes.
 * Return: 0; -EINVAL if @census is NULL; -ENOTSUP, with nothing written, if a
 * page has mixed sizes, which that layout can't hold; -ENOMEM; or the error
 * from writing.
 */
HTALLY_API int htally_census_write_json(const struct htally_census *census,
					int fd);

/**
 * htally_recording_request_census() - have a running host take a census
 * @path: its recording, which the caller must be allowed to write
 * @timeout_ns: how long to wait; after that the request no longer holds
 * @load: HTALLY_LOAD_* flags; HTALLY_LOAD_CENSUS is implied
 * @out: receives the recording, with a census that began after this call
 * @err: receives a one-line cause on failure, without the path; may be NULL
 * @err_size: the size of @err
 *
 * Context: Allocates and sleeps.
 * Return: 0; -ESRCH if the host is gone; -ENOTSUP if it takes no census;
 * -ETIMEDOUT if it is idle or did not collect; the host's error from writing;
 * or as htally_recording_open().
 */
HTALLY_API int htally_recording_request_census(const char *path,
					       uint64_t timeout_ns,
					       uint32_t load,
					       struct htally_recording **out,
					       char *err, size_t err_size);

#ifndef HTALLY_DISABLE
HTALLY_INLINE void htally_census_add_slot(struct htally_census_writer *writer,
					  uint32_t type)
{
	if (type == writer->type)
		writer->count++;
	else
		htally_census_add_slots(writer, type, 1);
}

#ifdef HTALLY_NO_CENSUS
#define htally_census_wanted(tally) ((void)(tally), false)
#define htally_census_exiting(tally) ((void)(tally), false)
#define htally_census_begin(tally) ((void)(tally), false)
#define htally_census_turn(walker) ((void)(walker), false)
#endif
#endif

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/census.h>
#endif

#endif

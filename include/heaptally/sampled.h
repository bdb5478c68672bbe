/* SPDX-License-Identifier: MIT */
/*
 * Sampled allocations: what one holds, and callbacks that get each as it is
 * taken. alloc.h has the calls that take them.
 */
#ifndef HEAPTALLY_SAMPLED_H
#define HEAPTALLY_SAMPLED_H

#include <heaptally/base.h>

HTALLY_BEGIN_DECLS

/* The two streams are independent. Only the first feeds the heap profile. */
enum htally_stream {
	HTALLY_STREAM_ALL,     /* every allocation, inline or not */
	HTALLY_STREAM_OUTLINE, /* those given to htally_outline_note() */
};

/**
 * struct htally_allocation - what a host knows of an allocation
 * @address: where it is; NULL if it should not be followed until it is freed
 * @size: in bytes
 * @purpose: its purpose, or NULL. Count it first: a sample refreshes its peak.
 * @type: from htally_type(), or 0
 * @caller: the return address at which its stack should start, to leave the
 *	allocator's own frames out; or NULL to start where the host calls us
 *
 * Zero what you don't set: later versions may add fields at the end.
 */
struct htally_allocation {
	void *address;
	size_t size;
	struct htally_purpose *purpose;
	uint32_t type;
	const void *caller;
};

/**
 * struct htally_sampled_alloc - a sampled allocation, as callbacks get it
 * @allocation: what the host gave
 * @stream: an enum htally_stream
 * @depth: the frames that htally_sample_frame() can give
 * @cut: the stack goes on beyond those
 * @purpose_name: "" for none
 * @type_name: "" for none
 * @distance: the mean distance that it was drawn with, or thinned to
 * @weight_bytes: the allocated bytes that it stands for
 * @weight_objects: the allocations that it stands for
 * @old_size: for htally_resize_note(), its size before; otherwise 0. A resize
 *	stands only for its growth, and for no allocations.
 * @label_name: "" for none
 *
 * Later versions may add fields at the end.
 */
struct htally_sampled_alloc {
	struct htally_allocation allocation;
	uint32_t stream;
	uint32_t depth;
	bool cut;
	const char *purpose_name;
	const char *type_name;
	uint64_t distance;
	double weight_bytes;
	double weight_objects;
	size_t old_size;
	const char *label_name;
};

/**
 * struct htally_module - an executable or shared object, as it was loaded
 * @path: its file
 * @build_id: in hexadecimal; "" if it has none
 * @start: its lowest address
 * @end: past its highest
 * @bias: an address in memory less the same one in the file's headers
 * @file_size: 0 if unknown; with @file_mtime_ns, it stands in for a build id
 * @file_mtime_ns: since the Unix epoch; 0 if unknown
 * @real_path: the file as the kernel named it, with no symlinks; "" if that is
 *	unknown, or the same as @path
 *
 * Later versions may add fields at the end.
 */
struct htally_module {
	const char *path;
	const char *build_id;
	uint64_t start;
	uint64_t end;
	uint64_t bias;
	uint64_t file_size;
	uint64_t file_mtime_ns;
	const char *real_path;
};

/**
 * struct htally_frame - one frame of a stack
 * @address: of a native frame, its return address, so that @address - 1 lies
 *	in the call; 0 for a frame that the host supplied
 * @module: the module of a native frame, in a recording; otherwise NULL
 * @function: of a host's frame; otherwise NULL
 * @file: of a host's frame; otherwise NULL
 * @line: of a host's frame; otherwise 0
 */
struct htally_frame {
	uint64_t address;
	const struct htally_module *module;
	const char *function;
	const char *file;
	uint32_t line;
};

struct htally_alloc_callback;

/* @sample lasts until it returns. What it allocates is not sampled. */
typedef void htally_alloc_fn(const struct htally_sampled_alloc *sample,
			     void *arg);

/**
 * htally_alloc_callback_add() - run a function on each sample of a stream
 * @tally: the instance
 * @stream: the stream
 * @fn: runs on the allocating thread, so on several at once; it must return
 * @arg: passed to @fn
 * @out: receives a handle for htally_alloc_callback_remove(); may be NULL
 *
 * Context: Takes a mutex.
 * Return: 0, -EINVAL, -ENOSPC if there are 8 already, or -ENOTSUP as for
 * htally_thread_init().
 */
HTALLY_API int htally_alloc_callback_add(struct htally *tally,
					 enum htally_stream stream,
					 htally_alloc_fn *fn, void *arg,
					 struct htally_alloc_callback **out);

/**
 * htally_alloc_callback_remove() - stop an allocation callback
 * @callback: its handle, which ends here; or NULL
 *
 * Context: Waits until it runs on no thread.
 * Return: 0; or -EDEADLK from inside an allocation callback or a walker, or if
 * it is running on a thread that waits to remove the caller's own callback. In
 * that last case it won't start again. After either, the handle is still valid
 * and the argument still in use, until it is removed from elsewhere.
 */
HTALLY_API int
htally_alloc_callback_remove(struct htally_alloc_callback *callback);

/**
 * htally_sample_frame() - read a frame of a sample's stack
 * @sample: what the callback was passed
 * @index: from 0, the innermost
 * @frame: receives the frame; its strings last as long as the instance
 *
 * Context: In an allocation callback. Wait-free.
 * Return: false past the last.
 */
HTALLY_API bool htally_sample_frame(const struct htally_sampled_alloc *sample,
				    uint32_t index, struct htally_frame *frame);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/sampled.h>
#endif

#endif

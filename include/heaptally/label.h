/* SPDX-License-Identifier: MIT */
/*
 * Labels: on whose behalf a thread allocates, such as a tenant or a kind of
 * request. Each sample carries its thread's label, and keeps it when another
 * thread frees the object. profile.h has the sums by label.
 */
#ifndef HEAPTALLY_LABEL_H
#define HEAPTALLY_LABEL_H

#include <heaptally/alloc.h>

HTALLY_BEGIN_DECLS

/* Stands for every label that found no room. Its name is "[overflow]". */
#define HTALLY_LABEL_OVERFLOW UINT32_MAX

/* Returns the calling thread's label, or 0. Must be wait-free. */
typedef uint32_t htally_labeller_fn(struct htally *tally, void *arg);

/**
 * htally_label() - get the number for a label's name
 * @tally: the instance
 * @name: any bytes, or NULL; the first 255 are copied
 *
 * The same name always gives the same number. A label lasts as long as the
 * instance, so don't make one for each request.
 *
 * Context: Wait-free.
 * Return: The number; 0, which is no label, for an empty name; or
 * HTALLY_LABEL_OVERFLOW for a new name past the max-labels option.
 */
HTALLY_API uint32_t htally_label(struct htally *tally, const char *name);

/**
 * htally_label_n() - htally_label(), for a name that has a length
 * @tally: the instance
 * @name: the name, which needs no NUL
 * @length: in bytes; a NUL ends the name sooner
 *
 * Context: Wait-free.
 * Return: What htally_label() gives for the same name.
 */
HTALLY_API uint32_t htally_label_n(struct htally *tally, const char *name,
				   size_t length);

/**
 * htally_thread_set_label() - label a thread's samples from now on
 * @thread: the calling thread's state; htally_thread_init() clears its label
 * @label: from htally_label(), or 0 for none
 *
 * Context: Wait-free: a load and a store.
 * Return: The label before, for putting it back.
 */
HTALLY_API uint32_t htally_thread_set_label(struct htally_thread *thread,
					    uint32_t label);

/**
 * htally_labeller_set() - have a function say what each sample's label is
 * @tally: the instance
 * @fn: runs on the allocating thread for each sample, unless that has a label
 * @arg: passed to @fn; both must last as long as the instance
 *
 * For a host that keeps its current tenant elsewhere, or whose threads' states
 * are inside an adapter.
 *
 * Context: Wait-free.
 * Return: 0, -EINVAL for a NULL @fn, or -EBUSY if the instance has one already.
 */
HTALLY_API int htally_labeller_set(struct htally *tally, htally_labeller_fn *fn,
				   void *arg);

HTALLY_END_DECLS

#ifdef HTALLY_DISABLE
#include <heaptally/disabled/label.h>
#endif

#endif

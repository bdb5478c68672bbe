/* SPDX-License-Identifier: MIT */
/*
 * heaptally tells a collector, runtime, allocator or database (the host) what
 * its memory is for. This header includes the rest, for C11 and C++11.
 *
 * Start with htally_new(). Register a space, which is a pool counted in one
 * unit, with htally_space_add(), and the uses of its units with
 * htally_purpose_add(). Count with htally_count_alloc() and
 * htally_count_free(), and call htally_poll() on a slow path. A snapshot is all
 * the counts at one time. A recording is a file that holds all that an instance
 * knows, for other processes to read, also after the host is killed.
 *
 * Functions that can fail return 0 or a negative errno value. Any thread may
 * call any function unless its context says otherwise. "Wait-free" means a
 * bounded number of steps with no lock, allocation, TLS or system call, and
 * errno kept: such a function may run inside an allocator, in a signal handler,
 * or while every other thread is stopped. Allow it some kilobytes of stack.
 *
 * A pointer may be NULL only where that is stated, or if it is only passed on
 * to a callback. Calls that give an instance or a recording, those whose names
 * end in _add, and those that print return an error for a NULL. The others, the
 * fast paths among them, need not check.
 *
 * With HTALLY_DISABLE defined, these headers give inline calls that do nothing
 * and report success. They then need no library, and only standard C99 or
 * C++11. htally_off() is the same choice at run time.
 *
 * A host links only the parts that it calls, and shares them with the libraries
 * that are loaded with it. If only a plug-in that comes later samples
 * allocations, names types or takes a census, link the module that calls
 * htally_new() with -Wl,-u,htally_thread_init,-u,htally_census_enable; and
 * with -u,htally_mark_survivors if it calls that. That module must stay loaded
 * for as long as its instances last.
 *
 * A program written for one version builds and works with later ones of the
 * same major number. Inline functions know the library's layout, so compile
 * with the headers of the archive that you link. Later versions may add fields
 * to the end of a struct, values to the end of an enum, and errors. So start a
 * struct from zero, or from its initialiser, and set its fields by name; and
 * expect values that you don't know. Names that begin with htally_ or HTALLY_
 * are reserved.
 */
#ifndef HEAPTALLY_HEAPTALLY_H
#define HEAPTALLY_HEAPTALLY_H

#include <heaptally/ahead.h>
#include <heaptally/alloc.h>
#include <heaptally/census.h>
#include <heaptally/control.h>
#include <heaptally/counters.h>
#include <heaptally/export.h>
#include <heaptally/gc.h>
#include <heaptally/instance.h>
#include <heaptally/label.h>
#include <heaptally/layout.h>
#include <heaptally/limit.h>
#include <heaptally/local.h>
#include <heaptally/mappings.h>
#include <heaptally/picked.h>
#include <heaptally/pins.h>
#include <heaptally/profile.h>
#include <heaptally/read.h>
#include <heaptally/recording.h>
#include <heaptally/sampled.h>
#include <heaptally/sampler.h>
#include <heaptally/snapshot.h>
#include <heaptally/walk.h>

#endif

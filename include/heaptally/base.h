/* SPDX-License-Identifier: MIT */
/* What every public header needs, and the version. */
#ifndef HEAPTALLY_BASE_H
#define HEAPTALLY_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef HTALLY_DISABLE
/* Each call is an inline stub, in standard C or C++ with no library at all. */
#define HTALLY_API static inline
#define HTALLY_SSIZE ptrdiff_t
#define HTALLY_PUSH_VISIBLE
#define HTALLY_POP_VISIBLE
/* Not NULL, which hosts may take for a failure; and never read through. */
#define HTALLY_HANDLE(type) ((type *)(uintptr_t)64)
#define HTALLY_GIVE(out, type)                                                 \
	((out) ? (void)(*(out) = HTALLY_HANDLE(type)) : (void)0)
#else
#include <sys/types.h>

#define HTALLY_API
#define HTALLY_SSIZE ssize_t
/*
 * The archive's functions are exported but protected, so that a shared object
 * calls its own copy, whichever others the process has loaded.
 */
#ifdef HTALLY_IN_ARCHIVE
#define HTALLY_PUSH_VISIBLE _Pragma("GCC visibility push(protected)")
#else
#define HTALLY_PUSH_VISIBLE _Pragma("GCC visibility push(default)")
#endif
#define HTALLY_POP_VISIBLE _Pragma("GCC visibility pop")
#endif

/* clang-format off */
#ifdef __cplusplus
#define HTALLY_BEGIN_DECLS extern "C" { HTALLY_PUSH_VISIBLE
#define HTALLY_END_DECLS HTALLY_POP_VISIBLE }
#else
#define HTALLY_BEGIN_DECLS HTALLY_PUSH_VISIBLE
#define HTALLY_END_DECLS HTALLY_POP_VISIBLE
#endif
/* clang-format on */

/* The archive defines this as extern once, to give FFI callers symbols. */
#ifndef HTALLY_INLINE
#define HTALLY_INLINE static inline
#endif

/* The version of these headers. htally_version() gives the library's. */
#define HTALLY_VERSION_MAJOR 1
#define HTALLY_VERSION_MINOR 0
#define HTALLY_VERSION_PATCH 0

/* Turns off whatever an interval, a distance or a budget controls. */
#define HTALLY_OFF UINT64_MAX

/* Sizes of strings, with their terminators. */
#define HTALLY_PATH_SIZE 4096
#define HTALLY_HOST_NAME_SIZE 64

struct htally;
struct htally_gauge;
struct htally_purpose;
struct htally_snapshot;
struct htally_source;
struct htally_space;

#endif

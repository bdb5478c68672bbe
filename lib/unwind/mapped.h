/* SPDX-License-Identifier: MIT */
/*
 * Which file a module was mapped from. The name that it was loaded by may come
 * to mean another: it can be relative, a symlink, or /proc/self/fd/N.
 */
#ifndef HTALLY_LIB_UNWIND_MAPPED_H
#define HTALLY_LIB_UNWIND_MAPPED_H

#include "lib/unwind/image.h"

/*
 * Asks the kernel for the path, which ends in " (deleted)" if it is gone. Gives
 * its length, or 0 if it is unknown or too long. Makes system calls, which set
 * errno, but is safe in a signal handler.
 */
size_t htally_mapped_path(const struct htally_image *image, char *path,
			  size_t size);

#endif

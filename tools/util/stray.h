/* SPDX-License-Identifier: MIT */
/* Removes a half-written file if the command ends early. */
#ifndef HTALLY_TOOLS_UTIL_STRAY_H
#define HTALLY_TOOLS_UTIL_STRAY_H

/* An htally_draft_watch_fn, for one draft at a time. */
void stray_watch(const char *path);

#endif

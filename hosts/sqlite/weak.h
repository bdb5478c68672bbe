/* SPDX-License-Identifier: MIT */
/* The preload brings no SQLite. These are bound once it finds the program's. */
#ifndef HOSTS_SQLITE_WEAK_H
#define HOSTS_SQLITE_WEAK_H

#include <sqlite3.h>

#pragma weak sqlite3_config
#pragma weak sqlite3_memory_used
#pragma weak sqlite3_open
#pragma weak sqlite3_open16
#pragma weak sqlite3_open_v2
#pragma weak sqlite3_prepare
#pragma weak sqlite3_prepare_v2
#pragma weak sqlite3_prepare_v3
#pragma weak sqlite3_step

#endif

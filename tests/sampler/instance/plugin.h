/* SPDX-License-Identifier: MIT */
/* What plugin.so, which holds the archive, offers as the symbol "plugin". */
#ifndef TESTS_SAMPLER_INSTANCE_PLUGIN_H
#define TESTS_SAMPLER_INSTANCE_PLUGIN_H

#include <stdint.h>

struct plugin {
	int (*start)(const char *options);
	void (*count)(void);   /* samples, then allocates 1 */
	int64_t (*read)(void); /* what the latest sample saw */
	void (*stop)(void);
};

#endif

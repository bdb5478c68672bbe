// SPDX-License-Identifier: MIT
#include "config.h"

#include "purposes/cpu.h"

#include <heaptally/counters.h>
#include <sched.h>

#if defined(HAVE_SYS_RSEQ_H) && defined(HTALLY_HAVE_RSEQ_PATH)
#define USE_RSEQ 1
#include <sys/rseq.h>
#ifdef __x86_64__
#define SIGNATURE 0x53053053
#else
#define SIGNATURE 0xd428bc00
#endif
#endif
#if defined(__x86_64__) && !defined(__CHECKER__)
#define USE_CPUID 1
#include <cpuid.h>
#endif

#include "lib/file.h"

/* The list reads as "0-3,8-11", in rising order. */
static uint32_t from_sysfs(void)
{
	char list[256];
	uint32_t last = 0;

	if (htally_read_small("/sys/devices/system/cpu/possible", list,
			      sizeof(list)) <= 0)
		return 0;
	for (const char *c = list; *c && *c != '\n'; c++)
		last = *c >= '0' && *c <= '9' ? last * 10 + (*c - '0') : 0;
	return last + 1;
}

static uint32_t from_affinity(void)
{
	uint64_t mask[HTALLY_CPUS_MAX / 64];
	uint32_t count = HTALLY_CPUS_MAX;

	if (sched_getaffinity(0, sizeof(mask), (cpu_set_t *)mask))
		return 1;
	while (count > 1 && !(mask[(count - 1) / 64] >> (count - 1) % 64))
		count--;
	return count;
}

__cold uint32_t htally_cpu_possible(void)
{
	/* It is fixed at boot, so a forked child need not read it again. */
	static uint32_t known;
	const uint32_t count = load_relaxed(&known) ?: from_sysfs();

	store_relaxed(&known, count);
	return count ? MIN_OF(count, HTALLY_CPUS_MAX) : from_affinity();
}

__cold intptr_t htally_cpu_rseq_offset(void)
{
#ifdef USE_RSEQ
	_Static_assert(RSEQ_SIG == SIGNATURE &&
			       offsetof(struct rseq, cpu_id) == 4 &&
			       offsetof(struct rseq, rseq_cs) == 8,
		       "counters-inline.h spells these out");
	if (__rseq_size)
		return __rseq_offset;
#endif
	return 0;
}

__cold bool htally_cpu_can_count(void)
{
#ifdef HTALLY_HAVE_RSEQ_PATH
	/* The second libc that a static program's dlopen() loads may lack it. */
	return htally_libc_rseq_offset;
#else
	return true;
#endif
}

__cold bool htally_cpu_has_rdpid(void)
{
#ifdef USE_CPUID
	uint32_t a, b, c, d;

	return __get_cpuid_count(7, 0, &a, &b, &c, &d) && (c & bit_RDPID);
#else
	return false;
#endif
}

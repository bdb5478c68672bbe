// SPDX-License-Identifier: MIT
#include "lib/clock.h"

#include "lib/vdso.h"

/* The coarse clock steps in whole ticks, and may be set a tick late. */
#define COARSE_LAG_TICKS 2

#if defined(__x86_64__)
#define VDSO_GETTIME "__vdso_clock_gettime"
#elif defined(__aarch64__)
#define VDSO_GETTIME "__kernel_clock_gettime"
#endif

/* For an injected clock; with the greatest lead, any deadline may be near. */
static int no_coarse_clock(clockid_t id, struct timespec *now)
{
	(void)id;
	*now = (struct timespec){ 0 };
	return 0;
}

/* libc's wrapper is a quarter of a poll's cost, so go past it if we can. */
static htally_gettime_fn *fastest_gettime(void)
{
#ifdef VDSO_GETTIME
	htally_gettime_fn *direct = htally_vdso_symbol(VDSO_GETTIME);
	const uint64_t before = htally_system_ns(CLOCK_MONOTONIC_COARSE);
	struct timespec now;

	/* Not if a preload has given libc another idea of the time. */
	if (direct && !direct(CLOCK_MONOTONIC_COARSE, &now) &&
	    htally_timespec_ns(&now) >= before &&
	    htally_timespec_ns(&now) <=
		    htally_system_ns(CLOCK_MONOTONIC_COARSE))
		return direct;
#endif
	return clock_gettime;
}

__cold void htally_clock_init(struct htally_clock *clock,
			      uint64_t (*injected)(void *arg), void *arg)
{
	struct timespec tick = { .tv_nsec = 10000000 };

	*clock = (struct htally_clock){ .injected = injected, .arg = arg };
	clock->origin = htally_clock_now(clock);
	if (injected) {
		clock->coarse = no_coarse_clock;
		clock->coarse_lead = UINT64_MAX;
		return;
	}
	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	clock->coarse = fastest_gettime();
	clock->coarse_lead =
		COARSE_LAG_TICKS * htally_timespec_ns(&tick) - clock->origin;
}

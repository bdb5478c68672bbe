/* SPDX-License-Identifier: MIT */
/* What <heaptally/sampler.h> includes under HTALLY_DISABLE. */
#ifndef HEAPTALLY_DISABLED_SAMPLER_H
#define HEAPTALLY_DISABLED_SAMPLER_H

HTALLY_BEGIN_DECLS

HTALLY_API bool htally_poll(struct htally *tally, void *ctx)
{
	(void)tally, (void)ctx;
	return false;
}

HTALLY_API bool htally_safepoint(struct htally *tally,
				 struct htally_countdown *countdown, void *ctx)
{
	(void)tally, (void)countdown, (void)ctx;
	return false;
}

HTALLY_API bool htally_sample(struct htally *tally, void *ctx)
{
	(void)tally, (void)ctx;
	return true;
}

HTALLY_API int htally_set_interval(struct htally *tally, uint64_t interval_ns)
{
	(void)tally, (void)interval_ns;
	return 0;
}

HTALLY_API void htally_set_worker(struct htally *tally, int worker)
{
	(void)tally, (void)worker;
}

HTALLY_API int htally_callback_add(struct htally *tally, uint64_t interval_ns,
				   htally_sample_fn *fn, void *arg,
				   struct htally_callback **out)
{
	(void)tally, (void)interval_ns, (void)fn, (void)arg;
	HTALLY_GIVE(out, struct htally_callback);
	return 0;
}

HTALLY_API int htally_collect_add(struct htally *tally, htally_collect_fn *fn,
				  void *arg, struct htally_callback **out)
{
	(void)tally, (void)fn, (void)arg;
	HTALLY_GIVE(out, struct htally_callback);
	return 0;
}

HTALLY_API void htally_callback_remove(struct htally_callback *callback)
{
	(void)callback;
}

HTALLY_END_DECLS

#endif

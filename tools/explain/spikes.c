// SPDX-License-Identifier: MIT
/* Findings about spikes: when each was, and who held it. */
#include "tools/explain/gains.h"

/* With more, rising and falling is just what this heap does. */
#define SPIKES_MAX 4
#define SPIKE_MIN (1 << 20)

/* The last point with holders at or before @index; or SIZE_MAX. */
static size_t moment_by(const struct evidence *evidence, size_t index)
{
	while (index != SIZE_MAX && !past_has_holders(&evidence->past, index))
		index--;
	return index;
}

static size_t fullest_moment(const struct evidence *evidence,
			     const struct spike *spike)
{
	size_t best = SIZE_MAX;

	for (size_t i = spike->before + 1; i < spike->after; i++)
		if (past_has_holders(&evidence->past, i) &&
		    (best == SIZE_MAX ||
		     evidence->used.values[i] > evidence->used.values[best]))
			best = i;
	return best;
}

static void add_spike(struct evidence *evidence, const struct spike *spike)
{
	const struct point *at = evidence->past.points;
	const double *used = evidence->used.values;
	const size_t points[] = { moment_by(evidence, spike->before),
				  fullest_moment(evidence, spike) };
	const double height = used[spike->top] - used[spike->before];
	struct gains gains;
	struct finding *finding;

	if (points[0] == SIZE_MAX || points[1] == SIZE_MAX)
		return;
	gains_find(&gains, evidence, points, HOLDERS_BY_LINE, BLAME_DEPTH,
		   height);
	if (gains.count) {
		const struct change *top = gains.items->change;

		/* The one that made the peak is why the process needs that much. */
		finding = finding_add(evidence->findings, "holder",
				      height > evidence->usage.peak / 3 ?
					      RANK_CAUSE :
					      RANK_DETAIL,
				      top->sides[1].bytes);
		finding_blame(finding, evidence, top->holder.site);
		finding_say(
			finding,
			" held %s in a spike at %s, which took the heap from %s to %s. It was over by %s.",
			SIZE(finding->bytes), TIME(at[points[1]].ns),
			SIZE(used[spike->before]), SIZE(used[spike->top]),
			TIME(at[spike->after].ns));
	}
	gains_free(&gains);
}

void find_spikes(struct evidence *evidence)
{
	const double height = MAX_OF(evidence->usage.peak / 10, SPIKE_MIN);
	struct spike spikes[SPIKES_MAX];
	size_t count;

	/* A collected heap rises and falls by design. */
	if (!evidence->usage.counted || evidence->outside ||
	    evidence_figure(evidence, HTALLY_STAT_GC_COLLECTIONS))
		return;
	count = series_spikes(&evidence->used, evidence->end, height, spikes,
			      SPIKES_MAX);
	for (size_t i = 0; count <= SPIKES_MAX && i < count; i++)
		if (!evidence->peak_explained ||
		    evidence->used.values[spikes[i].top] < evidence->usage.peak)
			add_spike(evidence, &spikes[i]);
}

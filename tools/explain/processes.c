// SPDX-License-Identifier: MIT
/*
 * Findings about several processes: all those of the one that matters, what
 * stands out in a few others, and what is true only of their sum.
 */
#include <math.h>
#include <string.h>

#include "tools/explain/evidence.h"
#include "tools/tree/merge.h"
#include "tools/tree/sizes.h"

/* How many are looked into, for their size and for what they gained late. */
#define LARGEST 8
#define RISING 4
#define NAMED 3
/* What keeps growing, or was killed, outweighs a level process this much larger. */
#define URGENCY 4
/* Below this, and below a hundredth of the sum, another process is no news. */
#define NEWS_MIN (1 << 20)

struct suspect {
	const struct size *size;
	struct findings findings;
	double score;
};

struct suspects {
	struct suspect items[LARGEST + RISING];
	size_t count;
};

static void examine(struct suspects *all, struct tree *tree,
		    const struct size *size, struct symbols *symbols)
{
	struct suspect *one = &all->items[all->count];

	if (!tree_load(tree, size->member, FINDINGS_LOAD))
		return;
	*one = (struct suspect){ .size = size, .score = size->weight };
	findings_read(&one->findings, size->member->target, symbols);
	tree_unload(size->member);
	for (size_t i = 0; i < one->findings.count; i++) {
		const struct finding *finding = &one->findings.items[i];

		if (finding->rank == RANK_ALARM)
			one->score = MAX_OF(
				one->score,
				URGENCY * MAX_OF(size->weight, finding->bytes));
		else if (finding->rank == RANK_LEADING &&
			 !strcmp(finding->kind, "growth"))
			one->score =
				MAX_OF(one->score, URGENCY * finding->bytes);
	}
	all->count++;
}

/* Over the second half of its life, when start-up is likely to be over. */
static double late_gain(const struct size *size)
{
	const uint64_t half =
		size->member->start_ns / 2 + size->member->last_ns / 2;
	double then = 0;

	for (size_t i = 0; i < size->step_count && size->steps[i].ns <= half;
	     i++)
		then = size->steps[i].own;
	return size->live - then;
}

static void round_up(struct suspects *all, struct tree *tree,
		     const struct sizes *sizes, struct symbols *symbols)
{
	double below = INFINITY;

	for (size_t i = 0; i < MIN_OF(tree->count, LARGEST); i++)
		if (!all->count || sizes->largest[i]->weight >= NEWS_MIN)
			examine(all, tree, sizes->largest[i], symbols);
	for (size_t round = 0; round < RISING; round++) {
		const struct size *best = NULL;
		double most = NEWS_MIN;

		for (size_t i = LARGEST; i < tree->count; i++) {
			const double gain = late_gain(sizes->largest[i]);

			if (gain >= most && gain < below) {
				most = gain;
				best = sizes->largest[i];
			}
		}
		if (!best)
			return;
		examine(all, tree, best, symbols);
		below = most;
	}
}

static bool blames(const struct findings *findings, const struct finding *like)
{
	for (size_t i = 0; like->holder && i < findings->count; i++)
		if (findings->items[i].holder &&
		    !strcmp(findings->items[i].holder, like->holder))
			return true;
	return false;
}

static bool names(const struct findings *findings, const struct member *member)
{
	for (size_t i = 0; i < findings->count; i++)
		if (findings->items[i].process &&
		    !strcmp(findings->items[i].process, member->name))
			return true;
	return false;
}

static void take(struct findings *to, const struct finding *from,
		 const struct member *member, enum rank rank)
{
	const struct htally_host *host = target_host(member->target);
	/* A title may be long, so it is given only once. */
	const bool again = names(to, member);
	struct finding *finding =
		finding_add(to, from->kind, rank, from->bytes);

	finding_say(finding, "%s (%u): %s",
		    again ? host->name : target_title(member->target),
		    host->pid, from->text);
	finding->holder = from->holder ? cli_format("%s", from->holder) : NULL;
	finding->target = cli_format("%s", member->target->path);
	finding->process = cli_format("%s", member->name);
}

/* A process that is not the one that matters gets one finding at most. */
static bool take_news(struct findings *to, const struct suspect *other,
		      double least)
{
	for (size_t i = 0; i < other->findings.count; i++) {
		const struct finding *finding = &other->findings.items[i];

		/* Its RSS may be mostly code and memory that all of them share. */
		if (finding->bytes < least ||
		    finding->bytes > 2 * other->size->weight ||
		    (finding->rank > RANK_CAUSE && !finding->holder))
			continue;
		if (blames(to, finding))
			return false;
		take(to, finding, other->size->member, RANK_FACT);
		return true;
	}
	return false;
}

static void say_largest(struct finding *finding, const struct sizes *sizes)
{
	const char *joint = " The largest, with their own peaks, are ";

	for (size_t i = 0; i < MIN_OF(sizes->tree->count, NAMED); i++) {
		const struct size *size = sizes->largest[i];

		finding_say(finding, "%s%s, %s", joint, size->member->name,
			    SIZE(size->peak));
		if (size->weight > 2 * size->peak + NEWS_MIN)
			finding_say(finding, " with %s of RSS",
				    SIZE(size->rss));
		joint = "; ";
	}
	finding_say(finding, ".");
}

static void find_sum(struct findings *findings, const struct sizes *sizes)
{
	const struct tree *tree = sizes->tree;
	struct finding *finding =
		finding_add(findings, "peak", RANK_FACT, sizes->peak);
	double inherited = 0;

	for (size_t i = 0; i < tree->count; i++)
		inherited += sizes->of[i].inherited;
	finding_say(
		finding,
		"Together the %zu processes peaked at %s%s in use, %s after the first began",
		tree->count, sizes->estimated ? "about " : "",
		SIZE(sizes->peak), TIME(sizes->peak_ns));
	if (sizes->peak_high > sizes->peak * 1.05)
		finding_say(
			finding,
			"; or up to %s, as it is not known how long each held its memory",
			SIZE(sizes->peak_high));
	finding_say(finding,
		    inherited > sizes->peak / 100 ?
			    ". What they share since a fork counts once." :
			    ".");
	say_largest(finding, sizes);
	finding_say(finding,
		    " Next: heaptally profile --by=process --profile=peak %s",
		    tree->operands);
}

/* Whether their last heaps were all there at the peak. Those are known best. */
static bool ended_at_peak(const struct sizes *sizes)
{
	double apart = 0;

	for (size_t i = 0; i < sizes->tree->count; i++) {
		const struct member *member = sizes->of[i].member;
		const bool gone = target_host(member->target)->state ==
				  HTALLY_HOST_EXITED;

		if (member->start_ns > sizes->peak_ns ||
		    (gone && member->last_ns < sizes->peak_ns))
			apart += sizes->of[i].live;
	}
	return fabs(sizes->live - sizes->peak_high) + apart <= sizes->live / 16;
}

/* Workers that each hold a little of one thing may together hold the most. */
static void find_common(struct findings *findings, struct tree *tree,
			const struct sizes *sizes, struct symbols *symbols,
			double chosen)
{
	const struct holders_query query = { .heap.view = VIEW_HELD,
					     .by = HOLDERS_BY_LINE,
					     .depth = BLAME_DEPTH };
	const bool last = ended_at_peak(sizes);
	struct holders holders;
	struct tour tour;

	tour_start(&tour, tree, &query.heap, last ? TOUR_LAST : sizes->peak_ns);
	holders_merge(&holders, &tour, symbols, &query);
	for (size_t i = 0; i < holders.count; i++) {
		const struct holder *top = &holders.items[i];
		struct finding *finding;

		if (top->low < MAX_OF(holders.total.bytes / 10, NEWS_MIN))
			break;
		if (top->bytes < 1.5 * top->most || *top->stack[0]->name == '[')
			continue;
		finding = finding_add(findings, "holder",
				      top->bytes > chosen ? RANK_CAUSE :
							    RANK_FACT,
				      top->bytes);
		finding->holder = cli_format("%s", top->stack[0]->name);
		finding_say(finding, "In %zu processes together, ",
			    top->processes);
		finding_say_frames(finding, top->stack, top->depth);
		finding_say(finding, " held %s", SIZE(top->bytes));
		finding_say_interval(finding, top);
		finding_say(finding, " %s%s.", last ? "when last seen" : "at ",
			    last ? "" : TIME(sizes->peak_ns));
		break;
	}
	holders_free(&holders);
}

static void find_dead(struct findings *findings, const struct sizes *sizes,
		      const struct member *chosen)
{
	const struct tree *tree = sizes->tree;
	const bool too = target_host(chosen->target)->state == HTALLY_HOST_DIED;
	struct finding *finding;
	size_t named = 0;

	if (tree->died == too)
		return;
	finding = finding_add(findings, "fate", RANK_ASIDE, 0);
	finding_say(finding, "%zu%s of them %s ended by a signal, or crashed",
		    tree->died - too, too ? " more" : "",
		    tree->died - too == 1 ? "was" : "were");
	for (size_t i = 0; i < tree->count && named <= NAMED; i++) {
		const struct member *member = sizes->largest[i]->member;

		if (member == chosen ||
		    target_host(member->target)->state != HTALLY_HOST_DIED)
			continue;
		finding_say(finding, "%s%s", named ? ", " : ": ",
			    named < NAMED ? member->name : "and others");
		named++;
	}
	finding_say(finding, ".");
}

static void take_chosen(struct findings *findings, const struct suspect *chosen,
			bool facts)
{
	for (size_t i = 0; i < chosen->findings.count; i++) {
		const struct finding *finding = &chosen->findings.items[i];

		if (facts == (finding->rank >= RANK_FACT && !finding->holder))
			take(findings, finding, chosen->size->member,
			     finding->rank);
	}
}

static int by_falling_bytes(const void *left, const void *right)
{
	const struct finding *a = left, *b = right;

	return (a->bytes < b->bytes) - (a->bytes > b->bytes);
}

const struct member *findings_of_tree(struct findings *findings,
				      struct tree *tree,
				      const struct sizes *sizes,
				      struct symbols *symbols)
{
	struct suspects all = { .count = 0 };
	const struct suspect *chosen = NULL;
	size_t news = 0, others;

	round_up(&all, tree, sizes, symbols);
	for (size_t i = 0; i < all.count; i++)
		if (!chosen || all.items[i].score > chosen->score)
			chosen = &all.items[i];
	if (!chosen)
		return NULL;
	take_chosen(findings, chosen, false);
	others = findings->count;
	find_common(findings, tree, sizes, symbols, chosen->size->weight);
	for (size_t i = 0; i < all.count && news < NAMED; i++)
		if (&all.items[i] != chosen)
			news += take_news(findings, &all.items[i],
					  MAX_OF(sizes->peak / 100, NEWS_MIN));
	if (news)
		qsort(findings->items + others, findings->count - others,
		      sizeof(*findings->items), by_falling_bytes);
	find_sum(findings, sizes);
	take_chosen(findings, chosen, true);
	find_dead(findings, sizes, chosen->size->member);
	findings_of_bias(findings, tree->bias);
	if (tree->set.failures)
		finding_say(
			finding_add(findings, "caution", RANK_ALARM, 0),
			"%zu of the recordings could not be read, so these findings lack them.",
			tree->set.failures);
	findings_sort(findings);
	findings->about_the_end = chosen->findings.about_the_end;
	findings->fullest_ns = chosen->findings.fullest_ns;
	findings->cut_short = chosen->findings.cut_short;
	findings->refuted = chosen->findings.refuted;
	findings_take_accounts(findings,
			       &all.items[chosen - all.items].findings);
	for (size_t i = 0; i < all.count; i++)
		findings_free(&all.items[i].findings);
	return chosen->size->member;
}

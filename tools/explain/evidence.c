// SPDX-License-Identifier: MIT
#include "tools/explain/evidence.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "hosts/preload/launch.h"
#include "tools/profile/exact.h"
#include "tools/profile/notes.h"

/* So many samples give a holder to within about a third. */
#define SAMPLES_WANTED 32
#define SMALL_HEAP (128 << 10)

struct finding *finding_add(struct findings *findings, const char *kind,
			    enum rank rank, double bytes)
{
	findings->items = cli_grow(findings->items, findings->count,
				   sizeof(*findings->items));
	findings->items[findings->count] = (struct finding){
		.kind = kind,
		.rank = rank,
		.text = cli_format("%s", ""),
		.bytes = bytes,
	};
	return &findings->items[findings->count++];
}

void finding_say(struct finding *finding, const char *fmt, ...)
{
	const size_t used = strlen(finding->text);
	va_list args;
	size_t room;

	va_start(args, fmt);
	room = (size_t)vsnprintf(NULL, 0, fmt, args) + 1;
	va_end(args);
	finding->text = cli_resize(finding->text, used + room, 1);
	va_start(args, fmt);
	vsnprintf(finding->text + used, room, fmt, args);
	va_end(args);
}

/* A host's frame with no name has its place for one. */
static bool has_place(const struct symbol *symbol)
{
	return *symbol->file && symbol->line &&
	       strncmp(symbol->name, symbol->file, strlen(symbol->file)) != 0;
}

void finding_say_frames(struct finding *finding,
			const struct symbol *const *stack, size_t depth)
{
	const struct symbol *first = stack[0];
	const bool placed = has_place(first);

	finding_say(finding, "%s", first->name);
	if (placed)
		finding_say(finding, " (%s:%" PRIu32, basename(first->file),
			    first->line);
	for (size_t i = 1; i < depth; i++) {
		finding_say(finding, "%s%s",
			    i > 1  ? " < " :
			    placed ? ", from " :
				     " (from ",
			    stack[i]->name);
		/* Or two holders could look the same. */
		if (has_place(stack[i]))
			finding_say(finding, ":%" PRIu32, stack[i]->line);
	}
	if (placed || depth > 1)
		finding_say(finding, ")");
}

void finding_say_stack(struct finding *finding, struct evidence *evidence,
		       const struct htally_site *site)
{
	const struct symbol *const *stack;
	const size_t depth =
		profile_symbols(&evidence->profile, site, BLAME_DEPTH, &stack);

	finding_say_frames(finding, stack, depth);
}

void finding_blame(struct finding *finding, struct evidence *evidence,
		   const struct htally_site *site)
{
	const struct symbol *const *stack;

	finding_say_stack(finding, evidence, site);
	profile_symbols(&evidence->profile, site, 1, &stack);
	finding->holder = cli_format("%s", stack[0]->name);
}

void finding_say_purpose(struct finding *finding,
			 const struct evidence *evidence, uint32_t id)
{
	const struct htally_name *names = evidence->recording->names;

	finding_say(finding, "%s/%s", names[names[id].space].text,
		    names[id].text);
}

void finding_say_interval(struct finding *finding, const struct holder *holder)
{
	if (holder->biased)
		finding_say(finding, " (by biased samples)");
	else if (strcmp(SIZE(holder->low), SIZE(holder->high)) != 0)
		finding_say(finding, " (%s to %s)", SIZE(holder->low),
			    SIZE(holder->high));
}

void findings_of_bias(struct findings *findings, const char *bias)
{
	char *words;

	if (!bias)
		return;
	words = profile_bias_words(bias);
	if (!findings_have_said(findings, words)) {
		struct finding *finding =
			finding_add(findings, "caution", RANK_FACT, 0);

		finding->once = true;
		finding_say(finding, "%s.", words);
	}
	free(words);
}

void finding_say_how_to_sample(struct finding *finding,
			       const struct evidence *evidence, double bytes)
{
	const uint64_t asked =
		evidence_figure(evidence, HTALLY_STAT_SAMPLE_BYTES);
	const bool thinned =
		evidence_figure(evidence, HTALLY_STAT_ALLOC_WIDENED) ||
		evidence_figure(evidence, HTALLY_STAT_SAMPLE_BYTES_NOW) > asked;
	const bool preloaded =
		gauge_id(evidence->recording, LAUNCH_GAUGE_PEAK_RSS) >= 0;
	uint64_t distance = asked ? asked : HTALLY_SAMPLE_DEFAULT;

	if (asked == HTALLY_SAMPLE_ALL && evidence->recording->profile)
		return;
	while (distance > 1024 && (double)distance * SAMPLES_WANTED > bytes)
		distance /= 2;
	finding_say(finding, " Next: %s",
		    preloaded ? "heaptally run -O " :
				"start it with the options ");
	if (bytes < SMALL_HEAP)
		finding_say(finding, "sample-bytes=all");
	else
		finding_say(finding, "sample-bytes=%" PRIu64 "K",
			    distance >> 10);
	finding_say(finding, "%s%s", thinned ? ",budget=off" : "",
		    preloaded ? " -- COMMAND" : "");
}

bool site_names_code(const struct htally_site *site)
{
	return site->depth;
}

uint64_t evidence_figure(const struct evidence *evidence, enum htally_stat stat)
{
	return htally_snapshot_stat(&evidence->recording->current, stat);
}

struct human evidence_when(const struct evidence *evidence, size_t point)
{
	struct human out = { "at the end" };

	if (point + 1 < evidence->past.count)
		snprintf(out.text, sizeof(out.text), "at %.16s",
			 TIME(evidence->past.points[point].ns));
	else if (evidence->recording->host.state == HTALLY_HOST_LIVE)
		snprintf(out.text, sizeof(out.text), "%s",
			 evidence->target->pack ? "when packed" : "now");
	return out;
}

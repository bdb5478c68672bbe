// SPDX-License-Identifier: MIT
#include "tools/explain/findings.h"

#include <string.h>

#include "export/format/escape.h"
#include "tools/explain/evidence.h"
#include "tools/explain/survivors.h"
#include "tools/profile/whole.h"

#define LINE_WIDTH 100
#define KIND_WIDTH 9

/* A fall that most of the work comes after has only ended a spike. */
static size_t find_end(const struct evidence *evidence)
{
	const size_t last = evidence->past.count - 1;
	size_t top;

	if (target_host(evidence->target)->state != HTALLY_HOST_EXITED)
		return last;
	top = series_before_fall(&evidence->used);
	/* An estimate also falls when the budget thins its samples. */
	if (evidence->used.values[last] + evidence->more.values[last] >=
	    evidence->used.values[top] / 2)
		return last;
	return was_start_up(evidence, -1, top, last,
			    evidence->used.values[top]) ?
		       last :
		       top;
}

static void gather(struct evidence *evidence, struct symbols *symbols)
{
	const struct target *target = evidence->target;

	evidence->recording = target->recording;
	evidence->operand = target_operand(target->path);
	profile_init(&evidence->profile, symbols, target->recording,
		     target->pid);
	past_read(&evidence->past, target->recording);
	evidence->usage = usage_read(&evidence->past);
	evidence->more = series_new(&evidence->past);
	if (evidence->usage.counted)
		evidence->used =
			usage_series(&evidence->past, &evidence->usage);
	else
		evidence->used =
			usage_estimate(&evidence->past, &evidence->more);
	evidence->survivors = survivors_series(&evidence->past);
	evidence->end = find_end(evidence);
}

/* Stable, so that those of one rank stay in the order that they were found. */
void findings_sort(struct findings *findings)
{
	for (size_t i = 1; i < findings->count; i++) {
		const struct finding moving = findings->items[i];
		size_t at = i;

		for (; at && findings->items[at - 1].rank > moving.rank; at--)
			findings->items[at] = findings->items[at - 1];
		findings->items[at] = moving;
	}
}

void findings_read(struct findings *findings, const struct target *target,
		   struct symbols *symbols)
{
	struct evidence evidence = { .findings = findings, .target = target };

	gather(&evidence, symbols);
	find_fate(&evidence);
	if (!findings_of_gaps(findings, target->recording) &&
	    !find_library_apart(&evidence)) {
		find_resident(&evidence);
		find_pins(&evidence);
		find_kept(&evidence);
		find_growth(&evidence);
		find_holder(&evidence);
		find_peak(&evidence);
		find_spikes(&evidence);
		find_recycled(&evidence);
	}
	find_pauses(&evidence);
	find_unmeasured(&evidence);
	find_cautions(&evidence);
	findings_sort(findings);
	series_free(&evidence.used);
	series_free(&evidence.more);
	series_free(&evidence.survivors);
	past_free(&evidence.past);
	profile_exit(&evidence.profile);
	free(evidence.operand);
}

void findings_take_accounts(struct findings *to, struct findings *from)
{
	for (size_t i = 0; i < from->account_count; i++) {
		to->accounts = cli_grow(to->accounts, to->account_count,
					sizeof(*to->accounts));
		to->accounts[to->account_count++] = from->accounts[i];
	}
	free(from->accounts);
	from->accounts = NULL;
	from->account_count = 0;
}

void findings_merge(struct findings *to, struct findings *from,
		    const char *target)
{
	for (size_t i = 0; i < from->count; i++) {
		if (from->items[i].once &&
		    findings_have_said(to, from->items[i].text)) {
			free(from->items[i].text);
			continue;
		}
		to->items = cli_grow(to->items, to->count, sizeof(*to->items));
		to->items[to->count] = from->items[i];
		to->items[to->count++].target = cli_format("%s", target);
	}
	findings_sort(to);
	findings_take_accounts(to, from);
	free(from->items);
	*from = (struct findings){ 0 };
}

void findings_free(struct findings *findings)
{
	for (size_t i = 0; i < findings->count; i++) {
		free(findings->items[i].text);
		free(findings->items[i].holder);
		free(findings->items[i].target);
		free(findings->items[i].process);
	}
	for (size_t i = 0; i < findings->account_count; i++)
		statement_free(&findings->accounts[i]);
	free(findings->accounts);
	free(findings->items);
	*findings = (struct findings){ 0 };
}

/* A line never ends between a number and its unit, or inside a command. */
static size_t line_length(const char *text, size_t width)
{
	const char *command = strstr(text, " Next: ");
	size_t fit = 0;

	if (command == text || !strncmp(text, "Next: ", strlen("Next: ")))
		return strlen(text);
	for (size_t i = 1;; i++) {
		if (text[i] &&
		    (text[i] != ' ' || text[i + 1] == 'B' ||
		     (text[i + 1] && !strncmp(text + i + 2, "iB", 2))))
			continue;
		if (i > width && fit)
			return fit;
		if (!text[i] || text + i == command)
			return i;
		fit = i;
	}
}

static void print_one(FILE *file, const struct finding *finding,
		      const char *indent)
{
	const bool apart = finding->target && !finding->process;
	char *text = cli_format("%s%s%s", apart ? finding->target : "",
				apart ? ": " : "", finding->text);
	const size_t size = HTALLY_ESCAPE_GROWTH * strlen(text) + 4;
	char *safe = cli_resize(NULL, size, 1);
	const char *kind = finding->kind;

	for (const char *rest = human_name(safe, size, text); *rest;
	     kind = "") {
		const size_t len = line_length(rest, LINE_WIDTH - KIND_WIDTH -
							     strlen(indent));

		fprintf(file, "%s%-*s%.*s\n", indent, KIND_WIDTH, kind,
			(int)len, rest);
		rest += len + !!rest[len];
	}
	free(safe);
	free(text);
}

void findings_print(FILE *file, const struct findings *findings,
		    const char *indent)
{
	for (size_t i = 0; i < findings->count; i++)
		print_one(file, &findings->items[i], indent);
}

void findings_print_accounts(FILE *file, const struct findings *findings,
			     bool named)
{
	for (size_t i = 0; i < findings->account_count; i++)
		statement_print(file, &findings->accounts[i], named);
}

void findings_json(struct htally_json *json, const struct findings *findings)
{
	htally_json_open(json, "findings", '[');
	for (size_t i = 0; i < findings->count; i++) {
		const struct finding *finding = &findings->items[i];

		htally_json_open(json, NULL, '{');
		htally_json_string(json, "kind", finding->kind);
		htally_json_string(json, "text", finding->text);
		htally_json_u64(json, "bytes",
				whole_number(finding->bytes, &(double){ 0 }));
		htally_json_string(json, "holder", finding->holder);
		htally_json_bool(json, "alarm", finding->rank == RANK_ALARM);
		if (finding->target)
			htally_json_string(json, "target", finding->target);
		if (finding->process)
			htally_json_string(json, "process", finding->process);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
	if (!findings->account_count)
		return;
	htally_json_open(json, "accounts", '[');
	for (size_t i = 0; i < findings->account_count; i++)
		statement_json(json, &findings->accounts[i]);
	htally_json_close(json, ']');
}

bool findings_have_said(const struct findings *findings, const char *sentence)
{
	for (size_t i = 0; i < findings->count; i++)
		if (strstr(findings->items[i].text, sentence))
			return true;
	return false;
}

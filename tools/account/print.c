// SPDX-License-Identifier: MIT
/* A statement as people read it, and as JSON. */
#include <inttypes.h>

#include "tools/account/statement.h"
#include "tools/util/human.h"

#define LINE_WIDTH 98
#define MAKERS_SHOWN 5
/* A maker is worth a line with this much resident, and this part of RSS. */
#define MAKER_MIN (1 << 20)
#define MAKER_PART 50

static bool is_known(const struct account *account, enum account_part part)
{
	return !(part == ACCOUNT_PINNED &&
		 account->split != ACCOUNT_SPLIT_ALL) &&
	       !(part == ACCOUNT_LIVE && account->split == ACCOUNT_SPLIT_NONE);
}

static void print_share(FILE *file, uint64_t bytes, uint64_t rss)
{
	fprintf(file, "%9s %3.0f%%  ", human_size((double)bytes).text,
		rss ? 100 * (double)bytes / (double)rss : 0);
}

static void print_maker(FILE *file, const struct maker *maker, uint64_t rss)
{
	char name[256];

	print_share(file, maker->resident, rss);
	fprintf(file, "%9s %7" PRIu64 "  %-9s  ",
		human_size((double)maker->mapped).text, maker->count,
		maker_kind_name(maker));
	for (size_t i = 0; i < maker->depth; i++) {
		const struct symbol *symbol = maker->stack[i];

		fprintf(file, "%s%s", i ? " < " : "",
			human_name(name, sizeof(name), symbol->name));
		if (!i && *symbol->file && symbol->line)
			fprintf(file, " (%s:%" PRIu32 ")",
				human_name(name, sizeof(name),
					   basename(symbol->file)),
				symbol->line);
	}
	fputc('\n', file);
}

static void print_makers(FILE *file, const struct statement *statement)
{
	const uint64_t rss = statement->account.rss;

	for (size_t i = 0; i < MIN_OF(statement->brief.count, MAKERS_SHOWN);
	     i++) {
		const struct maker *maker = &statement->brief.items[i];

		if (maker->resident < MAX_OF(MAKER_MIN, rss / MAKER_PART))
			return;
		if (!i)
			fprintf(file,
				"Top mappings:\n%9s %4s  %9s %7s  %-9s  made by\n",
				"resident", "%", "mapped", "count", "kind");
		print_maker(file, maker, rss);
	}
}

static void print_wrapped(FILE *file, const char *text)
{
	while (*text) {
		size_t len = strlen(text);

		if (len > LINE_WIDTH)
			for (len = LINE_WIDTH; len > 1 && text[len] != ' ';)
				len--;
		fprintf(file, "  %.*s\n", (int)len, text);
		text += len + (text[len] == ' ');
	}
}

void statement_print(FILE *file, const struct statement *statement, bool named)
{
	const struct account *account = &statement->account;

	if (!statement->read)
		return;
	fprintf(file, "The %s resident ",
		human_size((double)account->rss).text);
	if (named)
		fprintf(file, "in process %" PRIu32 " ", statement->pid);
	fprintf(file, "%s:\n", statement->when);
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++) {
		if (!is_known(account, part))
			continue;
		print_share(file, account->parts[part], account->rss);
		fprintf(file, "%s\n", account_part_name(account, part));
	}
	print_wrapped(file, statement->limits);
	print_makers(file, statement);
}

static void put_maker(struct htally_json *json, const struct maker *maker,
		      bool read)
{
	htally_json_open(json, NULL, '{');
	htally_json_string(json, "kind", maker_kind_name(maker));
	if (read)
		htally_json_u64(json, "resident", maker->resident);
	htally_json_u64(json, "mapped", maker->mapped);
	htally_json_u64(json, "count", maker->count);
	htally_json_open(json, "stack", '[');
	for (size_t i = 0; i < maker->depth; i++) {
		htally_json_open(json, NULL, '{');
		htally_json_string(json, "function", maker->stack[i]->name);
		htally_json_string(json, "file", maker->stack[i]->file);
		htally_json_u64(json, "line", maker->stack[i]->line);
		htally_json_close(json, '}');
	}
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

static void put_account(struct htally_json *json,
			const struct statement *statement)
{
	static const char *const keys[ACCOUNT_PARTS] = {
		"live",	  "pinned_waste", "free_but_kept", "mappings",
		"stacks", "files",	  "ours",	   "unexplained",
	};
	static const char *const splits[] = { "all", "live", "none" };
	const struct account *account = &statement->account;

	htally_json_string(json, "when", statement->when);
	htally_json_u64(json, "time_ns", account->time_ns);
	htally_json_u64(json, "age_ns", account->age_ns);
	htally_json_u64(json, "rss", account->rss);
	htally_json_open(json, "parts", '{');
	for (enum account_part part = 0; part < ACCOUNT_PARTS; part++)
		htally_json_u64(json, keys[part], account->parts[part]);
	htally_json_close(json, '}');
	htally_json_string(json, "split", splits[account->split]);
	htally_json_u64(json, "huge", account->huge);
	htally_json_string(json, "advice", statement->advice);
}

void statement_json(struct htally_json *json, const struct statement *statement)
{
	htally_json_open(json, NULL, '{');
	htally_json_u64(json, "pid", statement->pid);
	htally_json_string(json, "allocator", statement->allocator);
	if (statement->read)
		put_account(json, statement);
	htally_json_string(json, "limits", statement->limits);
	htally_json_u64(json, "mappings_lost", statement->lost);
	htally_json_open(json, "mappings", '[');
	for (size_t i = 0; i < statement->makers.count; i++)
		put_maker(json, &statement->makers.items[i], statement->read);
	htally_json_close(json, ']');
	htally_json_close(json, '}');
}

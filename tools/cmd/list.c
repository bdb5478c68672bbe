// SPDX-License-Identifier: MIT
/* heaptally list: the hosts that can be found, live and dead. */
#include <pwd.h>
#include <string.h>

#include "lib/clock.h"
#include "tools/target/find.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"
#include "tools/util/output.h"
#include "tools/util/table.h"

static void add_user(struct table *table, uid_t uid)
{
	struct passwd entry, *found = NULL;
	char buf[4096];

	getpwuid_r(uid, &entry, buf, sizeof(buf), &found);
	if (found)
		table_add(table, "%s", found->pw_name);
	else
		table_add(table, "%u", uid);
}

static void add_start(struct table *table, uint64_t started_ns)
{
	const time_t seconds = (time_t)(started_ns / NS_PER_S);
	char text[32] = "";
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%S", &local);
	table_add(table, "%s", text);
}

static void add_bytes(struct table *table, const struct target *target,
		      enum htally_row_kind kind)
{
	const struct human size = human_size(target_bytes(target, kind));
	const char *unit = strrchr(size.text, ' ');

	/* As one field. */
	table_add(table, "%.*s%s", (int)strcspn(size.text, " "), size.text,
		  unit ? unit + 1 : "");
}

static void add_host(struct table *table, const struct target *target)
{
	const struct htally_host *host = target_host(target);

	if (target->pid)
		table_add(table, "%d", target->pid);
	else
		table_add(table, "ns:%u", host->pid);
	table_add(table, "%s", target_state(target));
	table_add(table, "%s", target_title(target));
	add_user(table, host->uid);
	add_start(table, host->started_ns);
	add_bytes(table, target, HTALLY_ROW_PURPOSE);
	add_bytes(table, target, HTALLY_ROW_MAPPED);
	table_add(table, "%s", target->path);
}

static int print(const struct targets *found, const char *path)
{
	static const char *const titles[] = {
		"PID",	   "STATE", "NAME",   "USER",
		"STARTED", "USED",  "MAPPED", "RECORDING",
	};
	struct table table = { .align = "rllllrrl" };
	struct output out;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		table_add(&table, "%s", titles[i]);
	for (size_t i = 0; i < found->count; i++)
		add_host(&table, &found->items[i]);
	table_finish(&table, out.file);
	return output_close(&out, 0);
}

static int run(int argc, char **argv)
{
	const char *path = NULL;
	struct targets found;
	uint32_t flags = 0;
	int option, status;

	while ((option = cli_option(argc, argv)) != -1) {
		if (option == 'o')
			path = optarg;
		else
			flags = FIND_LIVE;
	}
	cli_operands(argc, argv, 0, 0);
	find_all(&found, 0, flags);
	status = print(&found, path);
	if (found.failures)
		status = EXIT_FAILURE;
	if (!status && !found.count)
		cli_note(
			"no hosts found; a host shows here once it has the option record=auto");
	targets_free(&found);
	return status;
}

static const struct option options[] = {
	{ "live", no_argument, NULL, 'l' },
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command list_command = {
	.name = "list",
	.summary = "list hosts, live and dead",
	.synopsis = "[--live] [-o FILE]",
	.help = "List the live hosts that record, and the dead ones in the folder of record=auto,\n"
		"oldest first. With HEAPTALLY_DIR set, look only there.\n\n"
		"  -l, --live             leave out hosts that are gone\n"
		"  -o, --output=FILE      write to FILE\n",
	.short_options = "lo:",
	.options = options,
	.run = run,
};

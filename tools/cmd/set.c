// SPDX-License-Identifier: MIT
/* heaptally set: change a running host's settings. */
#include <heaptally/control.h>
#include <heaptally/profile.h>
#include <stdio.h>
#include <string.h>

#include "lib/clock.h"
#include "tools/target/target.h"
#include "tools/util/cli.h"

#define DEFAULT_TIMEOUT_NS (5 * NS_PER_S)

/* Operands are as good as commas. */
static char *join(char *const *words)
{
	char *all = cli_format("%s", *words);

	while (*++words) {
		char *longer = cli_format("%s,%s", all, *words);

		free(all);
		all = longer;
	}
	return all;
}

/* A recording can't gain a profile, and the user would wait for one in vain. */
static void note_no_profile(struct target *target)
{
	if (!target_reload(target, HTALLY_LOAD_PROFILE) &&
	    htally_snapshot_stat(htally_recording_current(target->recording),
				 HTALLY_STAT_SAMPLE_BYTES) &&
	    !htally_recording_has_profile(target->recording))
		cli_note("this host keeps no heap profile, so only its own "
			 "callbacks get the samples; start it with profile=on");
}

static int change(const char *word, const char *settings, uint64_t timeout_ns)
{
	char err[CLI_ERROR_SIZE];
	struct target target;
	int status = EXIT_SUCCESS;

	if (target_open(&target, word, 0))
		return EXIT_FAILURE;
	if (target.pack)
		status = cli_fail(
			"%s: a pack is a copy, with no host to change", word);
	else if (htally_recording_set(target.path, settings, timeout_ns, err,
				      sizeof(err)))
		status = cli_fail("%s: %s", word, err);
	else if (strstr(settings, "sample-bytes"))
		note_no_profile(&target);
	target_close(&target);
	return status;
}

static int run(int argc, char **argv)
{
	uint64_t timeout_ns = DEFAULT_TIMEOUT_NS;
	char err[CLI_ERROR_SIZE];
	char **operands, *settings;
	int status;

	while (cli_option(argc, argv) == 't')
		timeout_ns = cli_time("--timeout", optarg);
	operands = cli_operands(argc, argv, 2, argc);
	settings = join(operands + 1);
	if (htally_settings_check(settings, err, sizeof(err))) {
		free(settings);
		cli_usage("%s", err);
	}
	status = change(operands[0], settings, timeout_ns);
	free(settings);
	return status;
}

static const struct option options[] = {
	{ "timeout", required_argument, NULL, 't' },
	CLI_OPTIONS_END,
};

const struct command set_command = {
	.name = "set",
	.summary = "change a running host's settings",
	.synopsis = "[-t TIME] TARGET OPTIONS",
	.help = "Change a running host's settings, all or none, and wait until it has done so.\n"
		"TARGET is a process id or a recording. OPTIONS are split by commas or spaces:\n\n"
		"  interval=TIME|off              the time between snapshots\n"
		"  sample-bytes=SIZE|on|all|off   the mean distance between allocation samples\n"
		"  outline-bytes=SIZE|on|all|off  the same for out-of-line allocations\n"
		"  reset-peaks                    start every peak again from its live value\n\n"
		"  -t, --timeout=TIME     give up on an idle host after TIME (default: 5s)\n",
	.short_options = "t:",
	.options = options,
	.run = run,
};

// SPDX-License-Identifier: MIT
/* heaptally cat: the current counters. */
#include <heaptally/export.h>

#include "tools/target/target.h"
#include "tools/util/cli.h"
#include "tools/util/output.h"

static int print(const struct target *target, const char *path)
{
	const struct htally_recording *recording = target->recording;
	struct output out;

	if (output_open(&out, path, 0))
		return EXIT_FAILURE;
	return output_close(&out,
			    htally_recording_write(&recording, 1,
						   HTALLY_FORMAT_TEXT, out.fd));
}

static int run(int argc, char **argv)
{
	const char *path = NULL;
	struct target target;
	int status;

	while (cli_option(argc, argv) == 'o')
		path = optarg;
	if (target_open(&target, *cli_operands(argc, argv, 1, 1),
			HTALLY_LOAD_CROSSINGS))
		return EXIT_FAILURE;
	status = print(&target, path);
	if (!status)
		target_note_state(&target);
	target_close(&target);
	return status;
}

static const struct option options[] = {
	{ "output", required_argument, NULL, 'o' },
	CLI_OPTIONS_END,
};

const struct command cat_command = {
	.name = "cat",
	.summary = "print a host's counters as they are now",
	.synopsis = "[-o FILE] TARGET",
	.help = "Print a host's counters as they are now, without its help and without pausing\n"
		"it. For one that is gone, print its last values and say so on standard error.\n"
		"TARGET is a recording or a process id.\n\n"
		"  -o, --output=FILE      write to FILE\n",
	.short_options = "o:",
	.options = options,
	.run = run,
};

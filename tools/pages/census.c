// SPDX-License-Identifier: MIT
#include "tools/pages/census.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "export/read/census-parse.h"
#include "lib/clock.h"
#include "lib/region.h"
#include "tools/export/format.h"
#include "tools/pack/pipe.h"
#include "tools/pages/pins.h"
#include "tools/target/packed.h"
#include "tools/util/cli.h"
#include "tools/util/human.h"

/* pread() fails on a pipe, and so takes nothing out of it. */
static bool is_recording(int fd)
{
	char magic[sizeof(HTALLY_REGION_MAGIC) - 1];

	return pread(fd, magic, sizeof(magic), 0) == sizeof(magic) &&
	       !memcmp(magic, HTALLY_REGION_MAGIC, sizeof(magic));
}

static const char standard_input[] = "standard input";

int pages_input_open(struct pages_input *input, const char *word)
{
	struct stat info = { 0 };

	*input = (struct pages_input){ word, -1 };
	if (!strcmp(word, "-")) {
		if (!pack_pipe_take(STDIN_FILENO, word))
			*input = (struct pages_input){ standard_input,
						       STDIN_FILENO };
		return 0;
	}
	/* A pipe is opened only once, or a page profile in it could be lost. */
	stat(word, &info);
	if (target_is_pid(word) || (!S_ISFIFO(info.st_mode) && packed_is(word)))
		return 0;
	input->fd = open(word, O_RDONLY | O_NOCTTY | O_CLOEXEC);
	if (input->fd < 0)
		return cli_fail_errno(-errno, "%s: can't open it", word);
	if (is_recording(input->fd) || S_ISDIR(info.st_mode) ||
	    pack_pipe_take(input->fd, word)) {
		close(input->fd);
		input->fd = -1;
	}
	return 0;
}

void pages_input_close(const struct pages_input *input)
{
	if (input->fd >= 0 && input->name != standard_input)
		close(input->fd);
}

uint64_t pages_size_option(const char *text)
{
	const uint64_t size = cli_size("--page-size", text);

	if (!size || size > PAGE_SIZE_MAX)
		cli_usage("--page-size: '%s' must be from 1 to 2^48 bytes",
			  text);
	return size;
}

static struct page_source source_of(const struct htally_census *census)
{
	return (struct page_source){
		.types = census->types,
		.type_count = census->type_count,
		.pages_lost = census->pages_lost,
		.pages_invalid = census->pages_invalid,
		.threads_missing = census->threads_missing,
	};
}

void pages_from_census(struct page_source *source,
		       const struct htally_census *census, page_fn *fn,
		       void *arg)
{
	*source = source_of(census);
	for (size_t i = 0; i < census->page_count; i++)
		fn(htally_census_page_at(census, i), arg);
}

static struct human age_of(const struct target *target,
			   const struct htally_census *census)
{
	return human_time(htally_sub_saturating(
		htally_system_ns(CLOCK_REALTIME),
		target_host(target)->started_ns + census->time_ns));
}

static int takes_none(const struct htally_host *host)
{
	return cli_fail(
		"%s (process %u) does not report its pages: a malloc heap needs 'heaptally run' without the option pins=off, and a collector a page census, as under 'heaptally run --host=boehm'",
		host->name, host->pid);
}

int census_request(struct target *target, uint64_t timeout_ns)
{
	const struct htally_census *old =
		htally_recording_census(target->recording);
	const struct htally_host *host = target_host(target);
	struct htally_recording *fresh;
	char why[CLI_ERROR_SIZE];
	int ret;

	if (target->pack)
		return cli_fail("%s is a pack, so --fresh has no host to ask",
				target->path);
	if (pins_stand_in(target) && !target_is_running(target))
		return cli_fail(
			"%s (process %u) has ended, so --fresh has no host to look at",
			host->name, host->pid);
	/* Watched windows are always up to date. */
	if (pins_stand_in(target))
		return 0;
	if (!htally_recording_takes_census(target->recording))
		return takes_none(host);
	ret = htally_recording_request_census(target->path, timeout_ns, 0,
					      &fresh, why, sizeof(why));
	if (!ret) {
		htally_recording_close(target->recording);
		target->recording = fresh;
		return 0;
	}
	cli_note("%s (process %u): %s", host->name, host->pid, why);
	if (ret == -ETIMEDOUT)
		cli_note("give it some work, or wait longer with --timeout");
	if (old)
		cli_note("--latest shows the census that it took %s ago",
			 age_of(target, old).text);
	return EXIT_FAILURE;
}

const struct htally_census *census_latest(const struct target *target)
{
	const struct htally_census *census =
		htally_recording_census(target->recording);
	const struct htally_host *host = target_host(target);

	if (census)
		return census;
	if (!htally_recording_takes_census(target->recording))
		takes_none(host);
	else if (host->state == HTALLY_HOST_LIVE && target->pack)
		cli_note(
			"%s (process %u) had taken no census when it was packed; run 'heaptally pages' on the process first",
			host->name, host->pid);
	else if (host->state == HTALLY_HOST_LIVE)
		cli_note(
			"%s (process %u) has taken no census yet; 'heaptally pages --fresh' asks for one",
			host->name, host->pid);
	else
		cli_note(
			"%s (process %u) ended with no census; run it with the option census=exit, or census=N to have one after a kill",
			host->name, host->pid);
	return NULL;
}

void census_note_age(const struct target *target)
{
	const struct htally_census *census =
		htally_recording_census(target->recording);
	const struct htally_host *host = target_host(target);

	if (target_is_running(target))
		cli_note(
			"this census is %s old; 'heaptally pages --fresh' asks for a new one",
			age_of(target, census).text);
	else
		cli_note(
			"%s (process %u, %s) took this census %s after its start",
			host->name, host->pid, target_state(target),
			human_time(census->time_ns).text);
}

void census_note_gaps(const struct page_source *source)
{
	if (source->pages_lost)
		cli_note(
			"the census is incomplete: its memory ran out, and it lacks %" PRIu64
			" of the pages; raise the option census-space",
			source->pages_lost);
	if (source->pages_invalid)
		cli_note(
			"the census is incomplete: the host's figures made no sense for %" PRIu64
			" of the pages",
			source->pages_invalid);
	if (source->threads_missing)
		cli_note("the census is incomplete: %" PRIu64
			 " of the threads reached no safepoint in time",
			 source->threads_missing);
}

static int write_julia(const struct export_job *job, struct output *out)
{
	const struct htally_census *census;
	struct page_source source;

	if (!job->target)
		return cli_fail(
			"the julia format holds one host; name one recording or process");
	if (pins_stand_in(job->target))
		return cli_fail(
			"the julia format holds a full census, and this recording has a sample of pages; 'heaptally pages --json' takes it");
	census = census_latest(job->target);
	if (!census)
		return EXIT_FAILURE;
	if (htally_census_is_mixed(census))
		return cli_fail(
			"the julia format has one object size to a page, and this census has pages of mixed sizes; 'heaptally pages --json' and 'heaptally pack' take it");
	source = source_of(census);
	census_note_gaps(&source);
	return htally_census_write_json(census, out->fd);
}

const struct format julia_format = {
	.name = "julia",
	.summary = "the latest page census, laid out as Julia's page profile",
	.load = PINS_LOAD,
	.latest = true,
	.write = write_julia,
};

// SPDX-License-Identifier: MIT
/* Rounds until the time is up, and the verdict as TAP. */
#include "stress/torture/torture.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/lib/tap.h"

/* How much longer a slow machine gets, to do everything once. */
#define OVERTIME_SECONDS 60
#define OPTIONS_MAX 1000

static const char usage[] =
	"usage: torture [--seconds=N] [--seed=N] [--round=N] [--options=TEXT]\n"
	"  --seconds  how long to run; default 3\n"
	"  --seed     default $TEST_SEED, or 1\n"
	"  --round    repeat only this round of the seed\n"
	"  --options  for every instance, such as rseq=off\n";

static const char *const deed_names[DEEDS] = {
	[DEED_COUNT] = "counts",
	[DEED_OWNED_COUNT] = "of them in a thread's own row",
	[DEED_ROW_REFUSED] = "threads refused a row",
	[DEED_PURPOSE] = "purposes added",
	[DEED_POLL] = "polls that sampled",
	[DEED_DROP] = "samples dropped for a reader",
	[DEED_CALLBACK_REMOVED] = "callbacks removed",
	[DEED_CALLBACK_REMOVED_ITSELF] = "callbacks that removed themselves",
	[DEED_CROSSING] = "limits that fired",
	[DEED_LIMIT_REMOVED] = "limits removed",
	[DEED_INSTANCE] = "other instances made and destroyed",
	[DEED_READ] = "inside reads",
	[DEED_LAPPED] = "readers lapped",
	[DEED_CAPTURE] = "captures",
	[DEED_OUTSIDE_READ] = "outside reads",
	[DEED_SETTING] = "settings changed from outside",
	[DEED_ALLOC_SAMPLE] = "allocation samples",
	[DEED_SPARE] = "reused sites read",
	[DEED_SLICE] = "labels' slices read",
	[DEED_RESIZE] = "resizes",
	[DEED_MOMENT] = "moments read",
	[DEED_FAILURE] = "failed allocations read",
	[DEED_SWEEP] = "sweeps",
	[DEED_PIN] = "exact tables of pins",
	[DEED_MAPPING] = "exact tables of mappings",
	[DEED_EVENT] = "GC events",
	[DEED_CENSUS] = "censuses in a collection",
	[DEED_CENSUS_TURN] = "census turns",
	[DEED_CENSUS_REQUEST] = "censuses asked for from outside",
	[DEED_THREAD] = "threads",
	[DEED_MIGRATION] = "changes of CPU affinity",
	[DEED_SIGNAL] = "signal handlers",
	[DEED_STOP] = "stopped worlds",
	[DEED_FORK] = "forks",
	[DEED_KILL] = "hosts killed",
	[DEED_SETTLED] = "exact final tallies",
};

static uint64_t seconds = 3, seed = 1, only_round;
static const char *options = "";
static uint64_t deeds[DEEDS], delays[HTALLY_DELAY_POINTS], rseq_rounds;

static bool parse_number(const char *text, uint64_t max, uint64_t *out)
{
	char *end;

	errno = 0;
	*out = strtoull(text, &end, 0);
	return *text >= '0' && *text <= '9' && !*end && !errno && *out <= max;
}

/* NOLINTBEGIN(concurrency-mt-unsafe): the supervisor has one thread */
static bool parse_arguments(int argc, char **argv)
{
	static const struct option known[] = {
		{ "seconds", required_argument, NULL, 't' },
		{ "seed", required_argument, NULL, 's' },
		{ "round", required_argument, NULL, 'r' },
		{ "options", required_argument, NULL, 'o' },
		{ 0 },
	};
	const char *text = getenv("TEST_SEED");
	bool good = !text || parse_number(text, UINT64_MAX, &seed);
	int letter;

	while (good &&
	       (letter = getopt_long(argc, argv, "", known, NULL)) > 0) {
		if (letter == 't')
			good = parse_number(optarg, UINT32_MAX, &seconds);
		else if (letter == 's')
			good = parse_number(optarg, UINT64_MAX, &seed);
		else if (letter == 'r')
			good = parse_number(optarg, UINT64_MAX, &only_round);
		else if (letter == 'o' && strlen(optarg) <= OPTIONS_MAX)
			options = optarg;
		else
			good = false;
	}
	return good && optind == argc;
}

static void make_folder(char *folder, size_t size)
{
	const char *base = getenv("TMPDIR");

	snprintf(folder, size, "%s/heaptally-torture.XXXXXX",
		 base && *base ? base : "/tmp");
	if (!mkdtemp(folder))
		tap_bail("can't make %s: %s", folder, strerror(errno));
}
/* NOLINTEND(concurrency-mt-unsafe) */

static bool deed_is_due(enum deed deed)
{
	return WITH_CENSUS || deed < DEED_CENSUS || deed > DEED_CENSUS_REQUEST;
}

/* Returns one that has had no delay, or HTALLY_DELAY_POINTS. */
static uint32_t unvisited_window(void)
{
	uint32_t point = 0;

	while (point < HTALLY_DELAY_POINTS &&
	       (delays[point] ||
		(!WITH_CENSUS && (point == HTALLY_DELAY_CENSUS_STORE ||
				  point == HTALLY_DELAY_CENSUS_READ))))
		point++;
	return point;
}

static bool did_everything(void)
{
	for (uint32_t deed = 0; deed < DEEDS; deed++)
		if (!deeds[deed] && deed_is_due(deed))
			return false;
	return unvisited_window() == HTALLY_DELAY_POINTS;
}

/* In new memory each time: a killed host's children may still use the old. */
static bool play(uint64_t number, const char *path)
{
	bool passed;

	this_round = mmap(NULL, sizeof(*this_round), PROT_READ | PROT_WRITE,
			  MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	tap_require(this_round != MAP_FAILED);
	round_run(seed, number, path, options);
	unlink(path);
	for (uint32_t i = 0; i < DEEDS; i++)
		deeds[i] += this_round->deeds[i];
	for (uint32_t i = 0; i < HTALLY_DELAY_POINTS; i++)
		delays[i] += this_round->delays[i];
	rseq_rounds += this_round->rseq;
	passed = !this_round->failed;
	if (!passed) {
		tap_ok(false, "round %" PRIu64 ": %s", number,
		       this_round->failure);
		tap_diag("options: %s", this_round->options);
		tap_diag("replay: torture --seconds=60 --seed=%" PRIu64
			 " --round=%" PRIu64 "%s%s",
			 seed, number, *options ? " --options=" : "", options);
	}
	munmap(this_round, sizeof(*this_round));
	return passed;
}

static void report(uint64_t rounds)
{
	const uint32_t unvisited = unvisited_window();

	tap_ok(true,
	       "%" PRIu64 " rounds agree with the oracle, %" PRIu64
	       " of them with rseq",
	       rounds, rseq_rounds);
	/* One round has one kind of host, which can't do everything. */
	if (only_round)
		return;
	for (uint32_t deed = 0; deed < DEEDS; deed++)
		if (deed_is_due(deed))
			tap_ok(deeds[deed], "%s: %" PRIu64, deed_names[deed],
			       deeds[deed]);
	if (!tap_ok(unvisited == HTALLY_DELAY_POINTS,
		    "each race window had delays"))
		tap_diag("number %u of lib/delay.h had none", unvisited);
}

static bool time_is_up(uint64_t start)
{
	const uint64_t passed = (now_ns() - start) / NS_PER_S;

	return passed >= seconds + OVERTIME_SECONDS ||
	       (passed >= seconds && (only_round || did_everything()));
}

int main(int argc, char **argv)
{
	char folder[HTALLY_PATH_SIZE - NAME_SIZE], path[HTALLY_PATH_SIZE];
	const uint64_t start = now_ns();
	uint64_t rounds = 0;
	bool passed;

	if (!parse_arguments(argc, argv)) {
		fputs(usage, stderr);
		return 2;
	}
	make_folder(folder, sizeof(folder));
	snprintf(path, sizeof(path), "%s/round.htr", folder);
	htally_delay_hook = delay_at;
	tap_diag("seed %" PRIu64, seed);
	do {
		rounds++;
		passed = play(only_round ? only_round : rounds, path);
	} while (passed && !time_is_up(start));
	rmdir(folder);
	if (passed)
		report(rounds);
	return tap_done();
}

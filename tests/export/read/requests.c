// SPDX-License-Identifier: MIT
/* Requests through the recording: for a census, and for settings. */
#include "lib/clock.h"
#include "sampler/instance/instance.h"
#include "tests/sampler/census/common.h"

#define LONG (60 * SEC)
#define SHORT (30 * MSEC)

struct call {
	const char *path;
	const char *settings; /* or NULL, for a census */
	uint64_t timeout_ns;
	struct htally_recording *recording;
	pthread_t thread;
	uint64_t done;
	int ret;
	char err[256];
};

static void *make_call(void *arg)
{
	struct call *call = arg;

	if (call->settings)
		call->ret = htally_recording_set(call->path, call->settings,
						 call->timeout_ns, call->err,
						 sizeof(call->err));
	else
		call->ret = htally_recording_request_census(
			call->path, call->timeout_ns, 0, &call->recording,
			call->err, sizeof(call->err));
	shared_set(&call->done, 1);
	return NULL;
}

static void check_fails(const char *path, const char *settings, int ret,
			const char *cause)
{
	struct call call = { .path = path,
			     .settings = settings,
			     .timeout_ns = SHORT };

	make_call(&call);
	if (!tap_ok(call.ret == ret && strstr(call.err, cause), "%.30s: %s",
		    settings ? settings : "census", cause))
		tap_diag("%d: %s", call.ret, call.err);
}

static void start(struct call *call, const char *path, const char *settings)
{
	*call = (struct call){ .path = path,
			       .settings = settings,
			       .timeout_ns = LONG };
	call->thread = thread_start(make_call, call);
}

/* Plays a busy host until the call returns. */
static int serve(struct htally *tally, struct call *call)
{
	for (; !shared_get(&call->done); sleep_us(200)) {
		htally_poll(tally, NULL);
		if (htally_census_begin(tally)) {
			report_pages(tally, 3, 2);
			htally_census_end(tally, NULL, 0);
		}
	}
	thread_join(call->thread);
	return call->ret;
}

static int set(struct htally *tally, const char *settings)
{
	struct call call;

	start(&call, htally_recording_path(tally), settings);
	return serve(tally, &call);
}

static void await_letter(const struct htally_mailbox *box)
{
	while (!htally_mailbox_waiting(box))
		sleep_us(200);
}

static void test_census(void)
{
	const char *path = scratch("census");
	struct htally *tally = host_recording(path, "");
	struct call calls[3];
	int wrong = 0;

	check_fails(path, NULL, -ETIMEDOUT,
		    "no answer in 30 ms: the host is idle");
	tap_ok(!htally_census_wanted(tally) && !htally_census_begin(tally),
	       "a request that timed out no longer holds");

	tap_require(!htally_census_request(tally, NULL) &&
		    htally_census_begin(tally));
	start(calls, path, NULL);
	await_letter(&tally->census.mailbox);
	check_fails(path, NULL, -ETIMEDOUT,
		    "an earlier request is still waiting");
	tap_require(!htally_census_end(tally, NULL, 0));
	tap_ok(htally_census_wanted(tally), "a census under way is no answer");
	tap_require(!serve(tally, calls));
	tap_ok(has_pages(htally_recording_census(calls->recording), 3, 2),
	       "the next one is");
	htally_recording_close(calls->recording);

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		start(&calls[i], path, NULL);
	for (size_t i = 0; i < COUNT_OF(calls); i++) {
		wrong +=
			serve(tally, &calls[i]) ||
			htally_recording_census(calls[i].recording)->number < 3;
		htally_recording_close(calls[i].recording);
	}
	tap_eq(wrong, 0, "several senders each get a new one");

	start(calls, path, NULL);
	await_letter(&tally->census.mailbox);
	htally_destroy(tally);
	thread_join(calls->thread);
	tap_eq(calls->ret, -ESRCH, "the wait ends when the host does");
	check_fails(path, NULL, -ESRCH, "the host has exited");
	check_fails(path, "reset-peaks", -ESRCH, "the host has exited");
}

static struct fixture recorded(struct fake_clock *clock, const char *path)
{
	char options[256];

	snprintf(options, sizeof(options), "record=%s,interval=off,profile=on",
		 path);
	return fixture_simple(clock, options);
}

static void test_settings(void)
{
	const char *path = scratch("settings");
	struct fake_clock clock = { 0 };
	const struct fixture f = recorded(&clock, path);
	struct htally_allocation allocation = { .size = 8 };
	struct htally_thread thread;

	check_fails(path, NULL, -ENOTSUP, "does not report its pages");
	check_fails(path, "interval=1s", -ETIMEDOUT, "the host is idle");
	htally_poll(f.tally, NULL);
	fake_clock_advance(&clock, 10 * SEC);
	tap_ok(!htally_poll(f.tally, NULL), "and it has no effect later");

	tap_eq(set(f.tally, "interval=3s"), 0,
	       "a host with no interval answers");
	fake_clock_advance(&clock, 3 * SEC - 1);
	tap_ok(!htally_poll(f.tally, NULL),
	       "the new period is counted from then");
	fake_clock_advance(&clock, 1);
	tap_ok(htally_poll(f.tally, NULL), "and ends on time");

	htally_count_alloc(f.purpose, 100);
	tap_require(fixture_row(f.tally, f.purpose).peak == 100);
	htally_count_free(f.purpose, 70);
	tap_require(!set(f.tally, " sample-bytes = 64K ,, outline-bytes=all"));
	tap_eq(fixture_stat(f.tally, HTALLY_STAT_SAMPLE_BYTES), 65536,
	       "the sampling distance changes");
	htally_thread_init_bare(&thread, f.tally);
	tap_ok(htally_outline_note(&thread, &allocation),
	       "and the out-of-line one");
	tap_eq(fixture_row(f.tally, f.purpose).peak, 100, "peaks stay");
	tap_require(!set(f.tally, "reset-peaks,sample-bytes=off"));
	tap_eq(fixture_row(f.tally, f.purpose).peak, 30,
	       "until they are reset");
	tap_eq(fixture_stat(f.tally, HTALLY_STAT_SAMPLE_BYTES), 0,
	       "off is off");
	htally_destroy(f.tally);
}

static void test_bad_settings(void)
{
	const char *path = scratch("absent");

	check_fails(path, "", -EINVAL, "nothing to set");
	check_fails(path, "history=5", -EINVAL,
		    "history: not a setting of a running host");
	check_fails(path, "interval", -EINVAL, "interval: needs a value");
	check_fails(path, "interval=0s", -EINVAL,
		    "interval: must be more than");
	check_fails(path, "sample-bytes=2G", -EINVAL, "is out of range");
	check_fails(path, "reset-peaks=0", -EINVAL, "takes no value");
	check_fails(path, "=3", -EINVAL, "no key");
	check_fails(path, "reset-peaks", -ENOENT, "can't open it");
}

/* Writes a letter as a sender of another version might, with one bad value. */
static int answer_to(struct htally *tally, size_t index, uint64_t value,
		     uint64_t expires_ns)
{
	struct htally_mailbox_words *words = tally->settings.words;
	const uint64_t ticket = words->word + 1;

	words->letter = (struct htally_letter){ .ticket = ticket,
						.expires_ns = expires_ns };
	words->letter.values[HTALLY_SETTING_SAMPLE_BYTES] = 4096;
	words->letter.values[index] = value;
	words->word = ticket;
	htally_poll(tally, NULL);
	return words->answered == ticket ? -(int)words->error : 1;
}

static int answer_sealed(void *tally)
{
	errno = EDOM;
	return answer_to(tally, HTALLY_SETTING_RESET_PEAKS, 1, UINT64_MAX) ||
	       errno != EDOM;
}

static void test_validation(void)
{
	struct htally *tally = recorded(NULL, scratch("validation")).tally;
	struct htally_mailbox_words *words = tally->settings.words;
	const uint64_t ever = UINT64_MAX;

	for (size_t i = 0; i < HTALLY_SETTINGS; i++)
		tap_eq(answer_to(tally, i, UINT64_C(1) << 63, ever), -ERANGE,
		       "the host refuses a bad value %zu", i);
	tap_eq(answer_to(tally, HTALLY_LETTER_VALUES - 1, 1, ever), -ENOTSUP,
	       "a setting that it doesn't know");
	tap_eq(answer_to(tally, 0, SEC, htally_system_ns(CLOCK_REALTIME) - SEC),
	       -ETIMEDOUT, "and the letter of a sender that was killed");
	words->letter.expires_ns = ever;
	words->word += 77;
	htally_poll(tally, NULL);
	tap_ok(!htally_mailbox_flagged(&tally->settings),
	       "a stray word is looked at once");
	tap_eq(fixture_stat(tally, HTALLY_STAT_SAMPLE_BYTES), 0,
	       "none of those changed anything");
	tap_ok(!answer_to(tally, 0, SEC, ever) &&
		       fixture_stat(tally, HTALLY_STAT_SAMPLE_BYTES) == 4096,
	       "as a good letter does");
	child_check_sealed(answer_sealed, tally,
			   "answering makes no system call");
	htally_destroy(tally);
}

int main(void)
{
	alarm(120);
	test_census();
	test_settings();
	test_bad_settings();
	test_validation();
	return tap_done();
}

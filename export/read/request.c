// SPDX-License-Identifier: MIT
#include "export/read/request.h"

#include <fcntl.h>
#include <heaptally/census.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "export/read/reader.h"
#include "lib/clock.h"
#include "lib/file.h"

#define NS_PER_MS UINT64_C(1000000)
#define NAP_NS (5 * NS_PER_MS)
/* How long a host that began just in time gets to finish. */
#define GRACE_NS NS_PER_S
#define ERRNO_MAX 4095

#define WORD(name) offsetof(struct htally_mailbox_words, name)

static uint64_t place(const struct htally_request *request, size_t word)
{
	return request->mailbox * sizeof(struct htally_mailbox_words) + word;
}

static int get(const struct htally_request *request, size_t word,
	       uint64_t *value)
{
	return htally_input_read(&request->in, HTALLY_SECTION_REQUESTS,
				 place(request, word), value, sizeof(*value));
}

static int put(const struct htally_request *request, size_t word,
	       const void *data, size_t size)
{
	const struct htally_input *in = &request->in;
	const int ret = htally_write_all_at(
		in->fd, data, size,
		in->header.sections[HTALLY_SECTION_REQUESTS].offset +
			place(request, word));

	/*
	 * [letter] [withdraw] Pairs with htally_mailbox_take(). A system call
	 * alone is no barrier: the host could see the word before the letter,
	 * or we and it could each miss the other's store. arm64: DMB ISH.
	 */
	fence_full();
	return ret ? htally_fail_errno(&in->error, ret, "can't write to it") :
		     0;
}

static int check_alive(const struct htally_request *request)
{
	const struct htally_input *in = &request->in;
	struct htally_host_section host;
	const int ret = htally_input_read(in, HTALLY_SECTION_HOST, 0, &host,
					  sizeof(host));

	if (ret || htally_host_state(&host, in->fd) == HTALLY_HOST_LIVE)
		return ret;
	return htally_fail(&in->error, -ESRCH, "the host %s%s",
			   host.exited ? "has exited" : "is gone",
			   request->letter.ticket ? ", with no answer" : "");
}

int htally_request_open(struct htally_request *request, const char *path)
{
	struct htally_input *in = &request->in;
	int ret = htally_input_open(in, path, O_RDWR);

	if (ret)
		return ret;
	ret = htally_input_start(in);
	if (!ret)
		ret = check_alive(request);
	if (!ret && htally_input_size(in, HTALLY_SECTION_REQUESTS) <
			    place(request, sizeof(struct htally_mailbox_words)))
		ret = htally_fail(&in->error, -ENOTSUP,
				  "the host's heaptally takes no requests");
	if (ret)
		close(in->fd);
	return ret;
}

void htally_request_close(struct htally_request *request)
{
	close(request->in.fd);
}

/* False once @deadline has passed. */
static bool nap(uint64_t deadline)
{
	const uint64_t left = htally_sub_saturating(
		deadline, htally_system_ns(CLOCK_MONOTONIC));
	const struct timespec time = { 0, (long)MIN_OF(left, NAP_NS) };

	if (left)
		nanosleep(&time, NULL);
	return left;
}

/* Byte 0 is the host's. The lock ends with the sender, however that ends. */
static int queue_up(const struct htally_request *request, uint64_t deadline)
{
	const struct htally_input *in = &request->in;
	struct flock lock = {
		.l_type = F_WRLCK,
		.l_start = 1 + (off_t)request->mailbox,
		.l_len = 1,
	};

	while (fcntl(in->fd, F_OFD_SETLK, &lock)) {
		if (errno != EAGAIN && errno != EACCES)
			return htally_fail_errno(&in->error, -errno,
						 "can't lock it");
		if (!nap(deadline))
			return htally_fail(
				&in->error, -ETIMEDOUT,
				"an earlier request is still waiting for the host");
	}
	return 0;
}

static int post(struct htally_request *request, uint64_t deadline)
{
	struct htally_letter *letter = &request->letter;
	const uint64_t now = htally_system_ns(CLOCK_REALTIME);
	const uint64_t none = 0;
	int ret;

	/* The time makes a ticket that no earlier sender had. */
	letter->ticket = now;
	letter->expires_ns = htally_add_saturating(
		now, htally_sub_saturating(deadline,
					   htally_system_ns(CLOCK_MONOTONIC)));
	ret = put(request, WORD(word), &none, sizeof(none));
	if (!ret)
		ret = put(request, WORD(letter), letter, sizeof(*letter));
	return ret ? ret : put(request, WORD(word), &now, sizeof(now));
}

/* Returns 1 if there is an answer, 0 if not yet, or -errno. */
static int read_answer(struct htally_request *request)
{
	uint64_t ticket, error;
	int ret = get(request, WORD(answered), &ticket);

	if (ret || ticket != request->letter.ticket)
		return ret;
	/*
	 * [answer] Pairs with htally_mailbox_answer(). The error is read after
	 * the ticket, or it could be an earlier request's. arm64: DMB ISHLD.
	 */
	ret = get(request, WORD(error), &error);
	if (ret)
		return ret;
	if (error > ERRNO_MAX)
		return htally_input_corrupt(&request->in,
					    "the host's answer is damaged");
	request->answer = -(int)error;
	return 1;
}

/*
 * As read_answer(). A host may answer and exit at once, so its state is read
 * first.
 */
static int await(struct htally_request *request, uint64_t deadline)
{
	int ret, gone;

	do {
		gone = check_alive(request);
		ret = read_answer(request);
	} while (!ret && !gone && nap(deadline));
	return ret ? ret : gone;
}

/* As read_answer(). */
static int withdraw(struct htally_request *request)
{
	const uint64_t never = 0;
	uint64_t taken;
	int ret = put(request, WORD(letter.expires_ns), &never, sizeof(never));

	if (!ret)
		ret = get(request, WORD(taken), &taken);
	if (ret || taken != request->letter.ticket)
		return ret;
	request->taken = true;
	return await(request, htally_system_ns(CLOCK_MONOTONIC) + GRACE_NS);
}

int htally_request_send(struct htally_request *request, uint64_t timeout_ns,
			const char *idle)
{
	const uint64_t deadline = htally_add_saturating(
		htally_system_ns(CLOCK_MONOTONIC), timeout_ns);
	const bool whole = timeout_ns % NS_PER_S == 0;
	const uint64_t time = timeout_ns / (whole ? NS_PER_S : NS_PER_MS);
	const char *unit = whole ? "s" : "ms";
	int ret = queue_up(request, deadline);

	if (!ret)
		ret = post(request, deadline);
	if (!ret)
		ret = await(request, deadline);
	if (!ret)
		ret = withdraw(request);
	if (ret < 0)
		return ret;
	if (ret && request->answer != -ETIMEDOUT)
		return 0;
	if (!ret && request->taken)
		return htally_fail(&request->in.error, -ETIMEDOUT,
				   "the host began on the request, but had not"
				   " finished after %" PRIu64 " %s",
				   time, unit);
	return htally_fail(&request->in.error, -ETIMEDOUT,
			   "no answer in %" PRIu64 " %s: %s", time, unit, idle);
}

static int ask_for_census(struct htally_request *request, uint64_t timeout_ns)
{
	const struct htally_input *in = &request->in;
	bool enabled;
	int ret = htally_census_probe(in, &enabled);

	if (ret)
		return ret;
	if (!enabled)
		return htally_fail(&in->error, -ENOTSUP,
				   "the host does not report its pages");
	ret = htally_request_send(
		request, timeout_ns,
		"the host is idle or stopped, or has not collected; "
		"it takes a census only in a collection or at a safepoint");
	if (ret || !request->answer)
		return ret;
	return htally_fail_errno(
		&in->error, request->answer,
		"the host can't add the census to its recording");
}

int htally_recording_request_census(const char *path, uint64_t timeout_ns,
				    uint32_t load,
				    struct htally_recording **out, char *err,
				    size_t err_size)
{
	struct htally_request request = {
		.in.error = { err, err_size },
		.mailbox = HTALLY_MAILBOX_CENSUS,
	};
	int ret;

	if (!path || !out)
		return htally_fail(&request.in.error, -EINVAL,
				   "an argument is NULL");
	ret = htally_request_open(&request, path);
	if (ret)
		return ret;
	ret = ask_for_census(&request, timeout_ns);
	/* By the descriptor: a host that exits may take the name with it. */
	if (!ret)
		ret = htally_recording_load(&request.in,
					    load | HTALLY_LOAD_CENSUS, out);
	htally_request_close(&request);
	return ret;
}

/* SPDX-License-Identifier: MIT */
/* Sending a request to a host in another process; see mailbox.h. */
#ifndef HTALLY_EXPORT_READ_REQUEST_H
#define HTALLY_EXPORT_READ_REQUEST_H

#include "export/read/input.h"
#include "export/record/host.h"
#include "export/record/mailbox.h"

struct htally_request {
	struct htally_input in; /* the recording, open for writing */
	enum htally_mailbox_id mailbox;
	struct htally_letter letter;
	bool taken; /* the host began on it */
	int answer; /* the host's: 0 or -errno */
};

/*
 * Given in.error and the mailbox. Returns 0, -ESRCH if the host is gone,
 * -ENOTSUP if it is too old, or as htally_recording_open().
 */
int htally_request_open(struct htally_request *request, const char *path);
void htally_request_close(struct htally_request *request);

/*
 * Sends the letter's values, and returns 0 once the host has answered. A
 * time-out's message ends in @idle, the reason why a host may not look.
 */
int htally_request_send(struct htally_request *request, uint64_t timeout_ns,
			const char *idle);

#endif

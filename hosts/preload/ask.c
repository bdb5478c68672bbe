// SPDX-License-Identifier: MIT
/* Asking the desk of `heaptally run`. The socket lasts for one request. */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

/* The desk may have been stopped, and the program must go on. */
#define PATIENCE_S 10

static int call(int link)
{
	const struct timeval patience = { .tv_sec = PATIENCE_S };
	const struct sockaddr any = { .sa_family = AF_UNIX };
	struct sockaddr_un desk;
	const socklen_t len =
		launch_desk_address(&desk, preload_launch.pass.id);

	/* With no name, bind() picks one, for the answer to come to. */
	if (bind(link, &any, sizeof(any.sa_family)) ||
	    connect(link, (const struct sockaddr *)&desk, len) ||
	    setsockopt(link, SOL_SOCKET, SO_SNDTIMEO, &patience,
		       sizeof(patience)) ||
	    setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &patience,
		       sizeof(patience)))
		return -errno;
	return 0;
}

static int receive(int link, struct launch_answer *answer, int *fd)
{
	struct iovec data = { answer, sizeof(*answer) };
	union launch_control control = { 0 };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = CMSG_LEN(sizeof(*fd)) };
	ssize_t len;

	do {
		len = recvmsg(link, &message, MSG_CMSG_CLOEXEC);
	} while (len < 0 && errno == EINTR);
	if (len < 0)
		return errno == EAGAIN ? -ETIMEDOUT : -errno;
	if (control.header.cmsg_type == SCM_RIGHTS)
		memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	/* Once the desk has closed, anyone may take its address. */
	if (len != sizeof(*answer) ||
	    answer->proof != preload_launch.pass.proof)
		return -ECONNREFUSED;
	answer->leaf[NAME_MAX] = '\0';
	return (int)answer->error;
}

static int exchange(const struct launch_request *request,
		    struct launch_answer *answer, int *fd)
{
	const int link = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	int err;

	if (link < 0)
		return -errno;
	err = call(link);
	while (!err && send(link, request, sizeof(*request), MSG_NOSIGNAL) < 0)
		err = errno == EINTR ? 0 : -errno;
	if (!err)
		err = receive(link, answer, fd);
	close(link);
	return err;
}

int preload_ask(struct launch_request *request, struct launch_answer *answer,
		int *fd)
{
	int got = -1, cancel, err;

	if (!preload_launch.pass.id)
		return -ECONNREFUSED;
	request->key = preload_launch.pass.key;
	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel);
	err = exchange(request, answer, &got);
	if (!err && fd && got < 0)
		err = -EMFILE;
	if (!err && fd)
		*fd = got;
	else if (got >= 0)
		close(got);
	pthread_setcancelstate(cancel, NULL);
	return err;
}

void preload_complain(const char *fmt, ...)
{
	struct launch_request request = { .errand = LAUNCH_COMPLAIN };
	struct launch_answer answer;
	va_list args;

	va_start(args, fmt);
	vsnprintf(request.text, sizeof(request.text), fmt, args);
	va_end(args);
	if (preload_ask(&request, &answer, NULL))
		preload_warn("%s", request.text);
}

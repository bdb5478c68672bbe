// SPDX-License-Identifier: MIT
/*
 * The desk makes the recording of a process that may not write to the folder,
 * and hands it over as a descriptor. So no folder is opened to others.
 *
 * Anyone can send to the socket, but only the run's processes know the key. And
 * they may be less trusted than we are. So the kernel says who asks, we choose
 * each name, no link is followed, and only the asker's own file is replaced.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "export/record/record.h"
#include "tools/run/run.h"
#include "tools/target/proc.h"

/* Then signals get their turn. */
#define REQUESTS_AT_ONCE 64
#define COMPLAINTS_MAX 5
#define LINGER_TICK_MS 250

struct errand {
	const struct run *run;
	struct launch_request request;
	struct launch_answer answer;
	pid_t pid; /* as we see it */
	char draft[64];
	int fd;
};

static bool in_background;

static struct {
	size_t count;
	char *first;
} passed_over;

void run_open_desk(struct run *run)
{
	struct sockaddr_un address;
	const int on = 1;

	if (syscall(SYS_getrandom, &run->pass, sizeof(run->pass), 0) !=
	    sizeof(run->pass)) {
		run->pass = (struct launch_pass){ .id = run->started_ns };
		return;
	}
	/* As a group, it must be a count that is not 0. */
	run->pass.id = run->pass.id >> 1 | 1;
	run->desk =
		socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	if (run->desk < 0 ||
	    (!setsockopt(run->desk, SOL_SOCKET, SO_PASSCRED, &on, sizeof(on)) &&
	     !bind(run->desk, (const struct sockaddr *)&address,
		   launch_desk_address(&address, run->pass.id))))
		return;
	close(run->desk);
	run->desk = -1;
}

static int make_draft(struct errand *errand)
{
	const int dir = errand->run->dir;

	unlinkat(dir, errand->draft, 0);
	errand->fd = openat(dir, errand->draft,
			    O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return errand->fd < 0 || fchmod(errand->fd, 0600) ? -errno : 0;
}

static int name_draft(const struct errand *errand)
{
	return htally_move_to_new(errand->run->dir, errand->draft,
				  errand->answer.leaf);
}

/* As the library does: a finished recording goes, and a crashed one is kept. */
static int publish_root(struct errand *errand)
{
	const struct run *run = errand->run;
	char *leaf = errand->answer.leaf;
	struct target old;
	uint32_t state;
	char *kept;

	snprintf(leaf, NAME_MAX + 1, "%s", basename(run->record));
	if (!run_open_leaf(run, leaf, &old))
		return name_draft(errand);
	state = run_is_root(run, &old) ? HTALLY_HOST_EXITED :
					 target_host(&old)->state;
	target_close(&old);
	if (state == HTALLY_HOST_EXITED)
		return renameat(run->dir, errand->draft, run->dir, leaf) ?
			       -errno :
			       0;
	if (state == HTALLY_HOST_LIVE)
		return -EBUSY;
	kept = cli_format("%s" HTALLY_RECORD_PREVIOUS_SUFFIX, leaf);
	run_move_aside(run, leaf, kept);
	free(kept);
	return name_draft(errand);
}

static void remove_previous(const struct errand *errand, pid_t own_pid)
{
	const char *leaf = errand->request.previous;
	const struct run *run = errand->run;
	struct target old;

	if (!strcmp(leaf, basename(run->record)) ||
	    !run_open_leaf(run, leaf, &old))
		return;
	if (target_host(&old)->group == run->pass.id && old.pid == own_pid)
		unlinkat(run->dir, leaf, 0);
	target_close(&old);
}

static int publish_child(struct errand *errand)
{
	const struct launch launch = run_launch(errand->run);
	const pid_t own_pid = proc_inner_pid(errand->pid);
	int err = -EEXIST;

	remove_previous(errand, own_pid);
	for (uint32_t serial = 1; err == -EEXIST; serial++)
		err = launch_child_name(errand->answer.leaf, &launch,
					errand->request.text, own_pid, serial) ?
			      name_draft(errand) :
			      -ENAMETOOLONG;
	return err;
}

static int complain(const char *text)
{
	static uint32_t count;

	if (in_background)
		return -EPIPE;
	if (count < COMPLAINTS_MAX)
		cli_note("%s", text);
	else if (count == COMPLAINTS_MAX)
		cli_note("more processes go unrecorded, and are not listed");
	count += count <= COMPLAINTS_MAX;
	return 0;
}

static int pass_over(const char *text)
{
	if (!passed_over.count++)
		passed_over.first = cli_format("%s", text);
	return 0;
}

size_t run_passed_over(const char **first)
{
	*first = passed_over.first;
	return passed_over.count;
}

static int attend(struct errand *errand)
{
	const struct run *run = errand->run;
	/* Once the command has ended, another may have its id. */
	const bool root = errand->pid == run->pid && !in_background;
	int err = 0;

	if (errand->request.errand == LAUNCH_COMPLAIN)
		return complain(errand->request.text);
	if (errand->request.errand == LAUNCH_PASS_OVER)
		return pass_over(errand->request.text);
	/* In the background we have no way to say so. */
	if (errand->request.errand == LAUNCH_NO_ROOM)
		return in_background ? -EPIPE : run_count_refusal(run, 1);
	if (errand->request.errand == LAUNCH_FOUND_ROOM)
		return run_count_refusal(run, -1);
	if (!root && !run->children)
		return -EPERM;
	snprintf(errand->draft, sizeof(errand->draft),
		 HTALLY_RECORD_DRAFT_PREFIX "%d-" LAUNCH_HEX, errand->pid,
		 run->pass.id);
	if (errand->request.errand == LAUNCH_DRAFT)
		return make_draft(errand);
	if (errand->request.errand == LAUNCH_PUBLISH)
		err = root ? publish_root(errand) : publish_child(errand);
	unlinkat(run->dir, errand->draft, 0);
	return err;
}

/* @message still has the asker's address. */
static void answer(struct errand *errand, struct msghdr *message)
{
	union launch_control control = {
		.header = { .cmsg_len = CMSG_LEN(sizeof(errand->fd)),
			    .cmsg_level = SOL_SOCKET,
			    .cmsg_type = SCM_RIGHTS },
	};
	struct iovec data = { &errand->answer, sizeof(errand->answer) };
	struct msghdr reply = { .msg_name = message->msg_name,
				.msg_namelen = message->msg_namelen,
				.msg_iov = &data,
				.msg_iovlen = 1 };

	errand->request.text[sizeof(errand->request.text) - 1] = '\0';
	errand->request.previous[NAME_MAX] = '\0';
	errand->answer.proof = errand->run->pass.proof;
	errand->answer.error = attend(errand);
	if (errand->fd >= 0) {
		memcpy(CMSG_DATA(&control.header), &errand->fd,
		       sizeof(errand->fd));
		reply.msg_control = &control;
		reply.msg_controllen = CMSG_SPACE(sizeof(errand->fd));
	}
	if (sendmsg(errand->run->desk, &reply, MSG_NOSIGNAL) < 0 &&
	    errand->fd >= 0)
		unlinkat(errand->run->dir, errand->draft, 0);
	if (errand->fd >= 0)
		close(errand->fd);
}

/* The sender fills the room for control data, so no descriptor gets in. */
static bool serve_one(const struct run *run)
{
	struct errand errand = { .run = run, .fd = -1 };
	struct iovec data = { &errand.request, sizeof(errand.request) };
	union launch_control control = { 0 };
	struct sockaddr_un from;
	struct msghdr message = { .msg_name = &from,
				  .msg_namelen = sizeof(from),
				  .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof(control) };
	const ssize_t len = recvmsg(run->desk, &message, MSG_CMSG_CLOEXEC);
	struct ucred sender;

	if (len != sizeof(errand.request) ||
	    errand.request.key != run->pass.key ||
	    control.header.cmsg_type != SCM_CREDENTIALS)
		return len >= 0;
	memcpy(&sender, CMSG_DATA(&control.header), sizeof(sender));
	errand.pid = sender.pid;
	/* 0 is one from outside our pid namespace, where no child can be. */
	if (errand.pid)
		answer(&errand, &message);
	return true;
}

void run_serve_desk(const struct run *run)
{
	for (int i = 0; i < REQUESTS_AT_ONCE && serve_one(run); i++)
		;
}

static void detach(void)
{
	const int null = open("/dev/null", O_RDWR);
	sigset_t none;

	in_background = true;
	setsid();
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	if (chdir("/"))
		_exit(EXIT_FAILURE);
	sigemptyset(&none);
	pthread_sigmask(SIG_SETMASK, &none, NULL);
}

/* A search can miss a process that forks and exits, so it takes two. */
static _Noreturn void linger(const struct run *run, pid_t watched)
{
	struct pollfd desk = { .fd = run->desk, .events = POLLIN };
	uint64_t ticks = proc_start_ticks(watched);

	detach();
	for (int misses = 0; misses < 2;) {
		if (poll(&desk, 1, LINGER_TICK_MS) > 0) {
			run_serve_desk(run);
			continue;
		}
		run_trim_some(run);
		if (proc_runs(watched) && proc_start_ticks(watched) == ticks)
			continue;
		misses = run_count_survivors(run, &watched) ? 0 : misses + 1;
		ticks = proc_start_ticks(watched);
	}
	run_trim_children(run);
	_exit(0);
}

void run_close_desk(struct run *run)
{
	/* Only root's children can become another user and keep the preload. */
	const bool needed = run->desk >= 0 && !geteuid();
	pid_t one = 0;

	if (run->children && (needed || !run->quiet))
		run->survivors = run_count_survivors(run, &one);
	if (run->survivors && needed && !fork())
		linger(run, one);
	if (run->desk < 0)
		return;
	run_serve_desk(run);
	close(run->desk);
	run->desk = -1;
}

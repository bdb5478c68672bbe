// SPDX-License-Identifier: MIT
/*
 * Standing between the command and whoever started us. The command stays in our
 * process group, so the terminal treats it as it would without us. We block all
 * signals and take them one at a time.
 */
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "tools/run/run.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define NS_PER_MS 1000000
#define FIRST_REFRESH_NS 4000000
#define REFRESH_NS 250000000

/* In /proc/PID/stat, counted from the state that follows the name. */
#define FIELDS_BEFORE_CHILD_FAULTS 8

/* What the command would have had from our parent. */
struct inherited {
	sigset_t mask;
	struct sigaction on_child;
};

struct job {
	int stopped_by; /* 0 while the command runs */
	bool asked_to_stop;
};

static _Noreturn void become_command(struct run *run, pid_t parent,
				     const struct inherited *inherited,
				     int link)
{
	struct launch launch;
	char **env;
	int cause;

	/* Both name the recording, and must find the same names taken. */
	if (read(link, &cause, 1) != 1)
		_exit(LAUNCH_FAILED);
	run->pid = getpid();
	run_name_record(run);
	launch = run_launch(run);
	env = launch_environment(
		&launch, environ,
		cli_resize(NULL, launch_environment_size(&launch, environ), 1));
	/* The one signal that we can't pass on ourselves. */
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		raise(SIGKILL);
	sigaction(SIGCHLD, &inherited->on_child, NULL);
	pthread_sigmask(SIG_SETMASK, &inherited->mask, NULL);
	execvpe(*run->argv, run->argv, env);
	cause = errno;
	htally_write_all(link, &cause, sizeof(cause));
	_exit(LAUNCH_FAILED);
}

/* Returns 0, or why it has not started: -errno of ours, or errno of exec's. */
static int spawn(struct run *run, const struct inherited *inherited)
{
	const pid_t parent = getpid();
	int link[2], cause = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link))
		return -errno;
	run->pid = fork();
	if (!run->pid) {
		close(link[0]);
		become_command(run, parent, inherited, link[1]);
	}
	if (run->pid < 0)
		cause = -errno;
	close(link[1]);
	run_name_record(run);
	if (!cause && !htally_write_all(link[0], "", 1) &&
	    read(link[0], &cause, sizeof(cause)) > 0)
		waitpid(run->pid, NULL, 0);
	close(link[0]);
	return cause;
}

static void close_between(int first, int last)
{
#ifdef SYS_close_range
	if (first <= last)
		syscall(SYS_close_range, first, last, 0);
#else
	(void)first, (void)last;
#endif
}

/* Ours must not have the number of a standard stream that was closed. */
static void move_up(int *fd)
{
	const int old = *fd;

	if (old < 0 || old > STDERR_FILENO)
		return;
	*fd = fcntl(old, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(old);
}

/* The other end of a pipe must see it close when the command closes it. */
static void let_go_of_files(const struct run *run)
{
	const int low = run->desk < 0 ? run->dir : MIN_OF(run->dir, run->desk);
	const int high = MAX_OF(run->dir, run->desk);
	const int null = open("/dev/null", O_RDWR);

	if (null < 0)
		return;
	dup2(null, STDIN_FILENO);
	dup2(null, STDOUT_FILENO);
	close(null);
	close_between(STDERR_FILENO + 1, low - 1);
	close_between(low + 1, high - 1);
	close_between(high + 1, INT_MAX);
}

/* A terminal signals the whole group, but on a hang-up only a session's leader. */
static bool is_for_command(const struct run *run, const siginfo_t *info)
{
	if (info->si_code <= 0)
		return info->si_pid != run->pid && info->si_pid != getpid();
	/* A timer that was set before we started. */
	if (info->si_signo == SIGALRM)
		return true;
	return (info->si_signo == SIGHUP || info->si_signo == SIGCONT) &&
	       getsid(0) == getpid();
}

static void pass_on(const struct run *run, struct job *job,
		    const siginfo_t *info)
{
	const int signal = info->si_signo;

	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
		job->asked_to_stop = true;
	if (signal == SIGCONT)
		*job = (struct job){ 0 };
	if (!is_for_command(run, info))
		return;
	if (info->si_code == SI_QUEUE)
		sigqueue(run->pid, signal, info->si_value);
	else
		kill(run->pid, signal);
}

static bool in_foreground(void)
{
	const int tty = open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	const bool ours = tty >= 0 && tcgetpgrp(tty) == getpgrp();

	if (tty >= 0)
		close(tty);
	return ours;
}

/*
 * A shell waits for us to stop. But whoever stops the command alone will
 * continue it alone, and would leave us stopped.
 */
static void stop_with_command(struct job *job)
{
	const int signal = job->stopped_by;
	sigset_t only;

	if (!signal ||
	    !(job->asked_to_stop || (signal == SIGTSTP && in_foreground())))
		return;
	*job = (struct job){ 0 };
	sigemptyset(&only);
	sigaddset(&only, signal);
	raise(signal);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	pthread_sigmask(SIG_BLOCK, &only, NULL);
}

static bool had_children(pid_t pid)
{
	char *path = cli_format("/proc/%d/stat", pid);
	const char *field;
	char line[1024];

	htally_read_small(path, line, sizeof(line));
	free(path);
	field = strrchr(line, ')');
	for (int i = 0; field && i <= FIELDS_BEFORE_CHILD_FAULTS; i++)
		field = strchr(field + 1, ' ');
	return !field || strtoull(field, NULL, 10);
}

static bool has_ended(struct run *run, struct job *job)
{
	siginfo_t info = { 0 };
	struct rusage usage;
	bool alone;

	if (!waitid(P_PID, (id_t)run->pid, &info,
		    WSTOPPED | WCONTINUED | WNOHANG) &&
	    info.si_pid)
		job->stopped_by =
			info.si_code == CLD_STOPPED ? info.si_status : 0;
	info.si_pid = 0;
	if (waitid(P_PID, (id_t)run->pid, &info, WEXITED | WNOWAIT | WNOHANG) ||
	    !info.si_pid)
		return false;
	alone = !had_children(run->pid);
	if (wait4(run->pid, &run->status, 0, &usage) > 0 && alone)
		run->peak_rss = (uint64_t)usage.ru_maxrss << 10;
	return true;
}

/* The signals' descriptor only wakes us. */
static void watch(struct run *run, const sigset_t *all)
{
	const struct timespec now = { 0 };
	struct pollfd events[] = {
		{ .fd = signalfd(-1, all, SFD_CLOEXEC), .events = POLLIN },
		{ .fd = run->desk, .events = POLLIN },
	};
	uint64_t due_ns = 0, step_ns = FIRST_REFRESH_NS;
	struct job job = { 0 };
	siginfo_t info;

	while (!has_ended(run, &job)) {
		const uint64_t ns = htally_system_ns(CLOCK_MONOTONIC);

		stop_with_command(&job);
		if (ns >= due_ns) {
			run_refresh_record(run);
			run_trim_some(run);
			due_ns = ns + step_ns;
			step_ns = MIN_OF(2 * step_ns, REFRESH_NS);
		}
		poll(events, ARRAY_SIZE(events),
		     (int)((due_ns - ns) / NS_PER_MS) + 1);
		if (events[1].revents)
			run_serve_desk(run);
		if (sigtimedwait(all, &info, &now) > 0)
			pass_on(run, &job, &info);
	}
	close(events[0].fd);
}

/*
 * A shell ends a loop or a script at Ctrl-C only if the command died of it, and
 * takes an exit with 130 to mean that it was handled.
 */
void run_follow_signal(const struct run *run)
{
	const int number = WTERMSIG(run->status);
	sigset_t only;

	if (!WIFSIGNALED(run->status) ||
	    (number != SIGINT && number != SIGQUIT))
		return;
	/* Ours would replace the command's core file. */
	prctl(PR_SET_DUMPABLE, 0);
	signal(number, SIG_DFL);
	sigemptyset(&only);
	sigaddset(&only, number);
	pthread_sigmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
}

int run_supervise(struct run *run)
{
	const struct sigaction by_default = { .sa_handler = SIG_DFL };
	struct inherited inherited;
	sigset_t all;
	int cause;

	/* They stay blocked, so a second Ctrl-C can't lose the recording. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &inherited.mask);
	sigaction(SIGCHLD, &by_default, &inherited.on_child);
	run_open_desk(run);
	move_up(&run->desk);
	move_up(&run->dir);
	cause = spawn(run, &inherited);
	if (cause) {
		cli_explain(-abs(cause), "can't run %s", *run->argv);
		if (cause < 0)
			return LAUNCH_FAILED;
		return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
	}
	/* An output that is copied to may be one of them, as /dev/fd/3 is. */
	if (!run->stage || !run->output)
		let_go_of_files(run);
	watch(run, &all);
	run_trim_children(run);
	run_close_desk(run);
	return 0;
}

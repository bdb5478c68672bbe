// SPDX-License-Identifier: MIT
#include "tools/util/stray.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "lib/compiler.h"

/* The name to remove if we end now. It changes with signals blocked. */
static const char *volatile stray;

static void remove_stray(void)
{
	if (stray)
		unlink(stray);
	stray = NULL;
}

static void end_by_signal(int signal)
{
	remove_stray();
	raise(signal);
}

static void watch_for_the_end(void)
{
	static const int signals[] = { SIGHUP,	SIGINT,	 SIGQUIT,
				       SIGPIPE, SIGALRM, SIGTERM,
				       SIGUSR1, SIGUSR2, SIGXCPU };
	const struct sigaction action = { .sa_handler = end_by_signal,
					  .sa_flags = SA_RESETHAND };
	static bool watching;
	struct sigaction old;

	if (watching)
		return;
	watching = true;
	atexit(remove_stray);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
		if (!sigaction(signals[i], NULL, &old) &&
		    old.sa_handler == SIG_DFL)
			sigaction(signals[i], &action, NULL);
}

void stray_watch(const char *path)
{
	if (path)
		watch_for_the_end();
	stray = path;
}

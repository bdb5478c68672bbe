// SPDX-License-Identifier: MIT
/*
 * Whether a program that is about to start gets the preload. One that can't
 * load it must not be asked to, or the dynamic linker would complain.
 */
#include "hosts/preload/internal.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* Then `heaptally run` is itself being recorded, and its command is its own. */
static bool is_of_inner_run(char *const *env)
{
	const char *state = launch_getenv(env, LAUNCH_STATE);
	struct launch other;

	if (!state)
		return false;
	launch_read_state(&other, state);
	return other.pass.id != preload_launch.pass.id;
}

/* For the summary alone: a build may start thousands, and no user can help it. */
static __attribute__((noinline)) void pass_over(const char *file,
						const char *why)
{
	struct launch_request request = { .errand = LAUNCH_PASS_OVER };
	struct launch_answer answer;

	snprintf(request.text, sizeof(request.text), "%s %s", file, why);
	preload_ask(&request, &answer, NULL);
}

static void decide(struct preload_plan *plan, const char *file,
		   char *const *env)
{
	const bool root = plan->self && preload_launch.root;
	const char *ours = preload_may_start() ?
				   launch_own_obstacle(preload_launch.preload) :
				   LAUNCH_FILTERED;
	const char *its =
		file ? launch_obstacle(file, env, preload_host.wraps_malloc) :
		       NULL;

	plan->loads = !ours && (!its || (preload_launch.children &&
					 launch_obstacle_is_static(its)));
	plan->due = !its && (ours || !preload_host.applies);
	/* Shells find a program by trying each folder of PATH. */
	if ((!ours && !its) || !file || (access(file, X_OK) && errno != EPERM))
		return;
	if (root)
		preload_complain("%s %s, so the recording ends at this exec",
				 file, its ? its : ours);
	else if (!its)
		preload_complain("%s %s, so it goes unrecorded", file, ours);
	else if (preload_launch.children)
		pass_over(file, its);
}

struct preload_plan preload_plan(const char *file, char *const *env, bool self)
{
	struct preload_plan plan = { .self = self };
	const int saved = errno;

	if (!is_of_inner_run(env)) {
		plan.size = launch_environment_size(&preload_launch, env);
		decide(&plan, file, env);
	}
	errno = saved;
	return plan;
}

char **preload_plan_apply(const struct preload_plan *plan, char *const *env,
			  void *memory)
{
	struct launch launch = preload_launch;

	if (!plan->loads)
		return launch_environment_without(&launch, env, memory);
	if (!plan->self) {
		launch.root = 0;
		launch.recorder = 0;
		*launch.previous = '\0';
	}
	return launch_environment(&launch, env, memory);
}

// SPDX-License-Identifier: MIT
/*
 * Following exec, and the calls that spawn a program. The preload takes itself
 * out of the environment, so that children never load it, and puts itself back
 * here. libc's functions call each other directly, so each one needs a wrapper.
 */
#include "hosts/preload/internal.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <heaptally/recording.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

struct exec {
	enum {
		BY_PATH,
		BY_SEARCH,
		BY_FD,
		BY_DIR
	} how;
	const char *path;
	int fd;
	int flags;
};

static int (*next_execve)(const char *, char *const *, char *const *);
static int (*next_execvpe)(const char *, char *const *, char *const *);
static int (*next_fexecve)(int, char *const *, char *const *);
static __typeof__(posix_spawn) *next_spawn, *next_spawnp;

void *preload_next(const char *name, const char *old, const char *current)
{
	void *found = dlsym(RTLD_NEXT, name);

	(void)old, (void)current;
#if defined(__GLIBC__) && defined(__x86_64__)
#if !__GLIBC_PREREQ(2, 36)
	if (found == dlvsym(RTLD_NEXT, name, old))
		found = dlvsym(RTLD_NEXT, name, current) ?: found;
#endif
#endif
	return found;
}

/* Now, since dlsym() is not safe where exec is. */
static void __attribute__((constructor)) resolve(void)
{
	next_spawn = preload_next("posix_spawn", "GLIBC_2.2.5", "GLIBC_2.15");
	next_spawnp = preload_next("posix_spawnp", "GLIBC_2.2.5", "GLIBC_2.15");
	next_execve = dlsym(RTLD_NEXT, "execve");
	next_execvpe = dlsym(RTLD_NEXT, "execvpe");
	next_fexecve = dlsym(RTLD_NEXT, "fexecve");
}

static const char *file_of(const struct exec *exec, char *buf, size_t size)
{
	if (exec->how == BY_SEARCH)
		return launch_which(exec->path, buf, size);
	if (exec->how == BY_PATH || *exec->path == '/' || exec->fd == AT_FDCWD)
		return exec->path;
	snprintf(buf, size, "/proc/self/fd/%d%s%s", exec->fd,
		 *exec->path ? "/" : "", exec->path);
	return buf;
}

/* No more than it takes: a child of clone() may have a stack of one page. */
static size_t room_for_file(const struct exec *exec)
{
	const char *dirs = launch_getenv(environ, "PATH");
	size_t size = strlen(exec->path) + sizeof("/proc/self/fd/-2147483648/");

	if (exec->how == BY_SEARCH && dirs)
		size += strlen(dirs);
	return size < HTALLY_PATH_SIZE ? size : HTALLY_PATH_SIZE;
}

/* Not inline, so that the path's room is given back before alloca(). */
static __attribute__((noinline)) struct preload_plan
plan_for(const struct exec *exec, char *const *env, bool self)
{
	size_t size;

	if (!exec->path || !(self ? preload_wanted() : preload_launch.children))
		return (struct preload_plan){ 0 };
	size = room_for_file(exec);
	return preload_plan(file_of(exec, alloca(size), size), env, self);
}

/* After vfork(), only the stack is undone by exec. */
#define ENVIRONMENT(plan, env)                                                 \
	((plan).size ? preload_plan_apply(&(plan), env, alloca((plan).size)) : \
		       (env))

static int call_exec(const struct exec *exec, char *const *argv,
		     char *const *env)
{
	if (exec->how == BY_PATH)
		return next_execve(exec->path, argv, env);
	if (exec->how == BY_SEARCH)
		return next_execvpe(exec->path, argv, env);
	if (exec->how == BY_FD)
		return next_fexecve(exec->fd, argv, env);
	return (int)syscall(SYS_execveat, exec->fd, exec->path, argv, env,
			    exec->flags);
}

static int run(const struct exec *exec, char *const *argv, char *const *env)
{
	const bool self = preload_is_self();
	const struct preload_plan plan = plan_for(exec, env, self);
	int ret;

	if (!next_execve)
		resolve();
	/* After vfork(), the recording is the parent's. */
	htally_note_deed(preload_tally,
			 self ? HTALLY_DEED_EXEC : HTALLY_DEED_CHILD, plan.due);
	ret = call_exec(exec, argv, ENVIRONMENT(plan, env));
	if (self)
		htally_note_deed(preload_tally, HTALLY_DEED_EXEC_FAILED, 0);
	return ret;
}

static int run_list(const struct exec *exec, const char *first, va_list args,
		    bool env_follows)
{
	const char **argv;
	size_t count = 0;
	va_list counting;

	va_copy(counting, args);
	for (const char *arg = first; arg; arg = va_arg(counting, const char *))
		count++;
	va_end(counting);
	argv = alloca((count + 1) * sizeof(*argv));
	argv[0] = first;
	for (size_t i = 1; i <= count; i++)
		argv[i] = va_arg(args, const char *);
	return run(exec, (char *const *)argv,
		   env_follows ? va_arg(args, char *const *) : environ);
}

#define EXEC(by, ...) (&(const struct exec){ .how = (by), __VA_ARGS__ })

PRELOAD_EXPORT int execve(const char *path, char *const argv[],
			  char *const env[])
{
	return run(EXEC(BY_PATH, .path = path), argv, env);
}

PRELOAD_EXPORT int execv(const char *path, char *const argv[])
{
	return run(EXEC(BY_PATH, .path = path), argv, environ);
}

PRELOAD_EXPORT int execvpe(const char *file, char *const argv[],
			   char *const env[])
{
	return run(EXEC(BY_SEARCH, .path = file), argv, env);
}

PRELOAD_EXPORT int execvp(const char *file, char *const argv[])
{
	return run(EXEC(BY_SEARCH, .path = file), argv, environ);
}

PRELOAD_EXPORT int fexecve(int fd, char *const argv[], char *const env[])
{
	return run(EXEC(BY_FD, .path = "", .fd = fd), argv, env);
}

#ifdef __GLIBC__
#if __GLIBC_PREREQ(2, 34)
PRELOAD_EXPORT int execveat(int dir, const char *path, char *const argv[],
			    char *const env[], int flags)
{
	return run(EXEC(BY_DIR, .path = path, .fd = dir, .flags = flags), argv,
		   env);
}
#endif
#endif

#define DEFINE_SPAWN(name, by, next)                                           \
	PRELOAD_EXPORT int name(pid_t *pid, const char *file,                  \
				const posix_spawn_file_actions_t *actions,     \
				const posix_spawnattr_t *attr,                 \
				char *const argv[], char *const env[])         \
	{                                                                      \
		const struct preload_plan plan =                               \
			plan_for(EXEC(by, .path = file), env, false);          \
                                                                               \
		if (!next_execve)                                              \
			resolve();                                             \
		htally_note_deed(preload_tally, HTALLY_DEED_CHILD, 0);         \
		return next(pid, file, actions, attr, argv,                    \
			    ENVIRONMENT(plan, env));                           \
	}

DEFINE_SPAWN(posix_spawn, BY_PATH, next_spawn)
DEFINE_SPAWN(posix_spawnp, BY_SEARCH, next_spawnp)

#define DEFINE_LIST_EXEC(name, by, env_follows)                                \
	PRELOAD_EXPORT int name(const char *file, const char *arg, ...)        \
	{                                                                      \
		va_list args;                                                  \
		int ret;                                                       \
                                                                               \
		va_start(args, arg);                                           \
		ret = run_list(EXEC(by, .path = file), arg, args,              \
			       env_follows);                                   \
		va_end(args);                                                  \
		return ret;                                                    \
	}

DEFINE_LIST_EXEC(execl, BY_PATH, false)
DEFINE_LIST_EXEC(execle, BY_PATH, true)
DEFINE_LIST_EXEC(execlp, BY_SEARCH, false)

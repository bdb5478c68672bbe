/* SPDX-License-Identifier: MIT */
/*
 * Starting a program with a preload in it. `heaptally run` does that first, and
 * the preload again at each exec, so both build this file. It needs only libc,
 * and never allocates: exec may follow vfork() or come from a signal handler.
 */
#ifndef HOSTS_PRELOAD_LAUNCH_H
#define HOSTS_PRELOAD_LAUNCH_H

#include <heaptally/base.h>
#include <heaptally/instance.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/socket.h>
#include <sys/un.h>

/* The exit status when the program could not be recorded, as env has it. */
#define LAUNCH_FAILED 125

#define LAUNCH_PRELOAD "LD_PRELOAD"
#define LAUNCH_OPTIONS "HEAPTALLY_RUN_OPTIONS"
#define LAUNCH_RECORD "HEAPTALLY_RUN_RECORD"
/* "ROOT RECORDER CHILDREN ID KEY PROOF FORBIDDEN PREVIOUS", as below. */
#define LAUNCH_STATE "HEAPTALLY_RUN"

/* If the desk can't be told that, an empty file gets this after the root's name. */
#define LAUNCH_NO_ROOM_SUFFIX ".no-room"

/* A preload reads what is mapped each time it may have grown by this part. */
#define LAUNCH_MAPPED_LAG 16

/* Gauges that every preload has, in bytes. */
#define LAUNCH_GAUGE_RSS "rss"
#define LAUNCH_GAUGE_PEAK_RSS "peak-rss"
/* These three add up to the RSS. */
#define LAUNCH_GAUGE_RSS_ANON "rss-anon"
#define LAUNCH_GAUGE_RSS_FILE "rss-file"
#define LAUNCH_GAUGE_RSS_SHMEM "rss-shmem"
/* And one that is a count. */
#define LAUNCH_GAUGE_THREADS "threads"
/* The value of each while it can't be read. */
#define LAUNCH_UNKNOWN (-1)
/* With a library's name: how many were loaded by dlmopen(), that one first. */
#define LAUNCH_GAUGE_APART "dlmopen:"

/* Why a process can't be recorded, as launch_obstacle() says it. */
#define LAUNCH_FILTERED                                                        \
	"is under a seccomp filter that forbids what recording needs"

/* What a preload for a runtime did not count: see runtime.h. */
#define LAUNCH_GAUGE_COPIES "uncounted-copies"
#define LAUNCH_GAUGE_MISSED "uncounted-heaps"
#define LAUNCH_GAUGE_BYPASSED "bypassed-heaps"

/* The preload sets them, and `heaptally run` does while the program is idle. */
struct launch_gauge {
	const char *name;
	const char *field; /* for launch_status_value() */
	bool bytes;
	bool peak; /* it never falls */
};

#define LAUNCH_GAUGES 6
extern const struct launch_gauge launch_gauges[LAUNCH_GAUGES];
/* NULL unless the preloads have a gauge of that name. */
const struct launch_gauge *launch_gauge_named(const char *name);

#define LAUNCH_STATUS_SIZE 4096
/*
 * Reads a /proc/PID/status, whose long lines, such as that of groups, are cut
 * short. It is no cancellation point. False if it can't, or it tells of no memory.
 */
bool launch_status_read(const char *path, char status[LAUNCH_STATUS_SIZE]);

/*
 * Finds @field, such as "\nVmRSS:", in the text of /proc/PID/status. Sizes are
 * given in bytes. False if it is absent or cut short.
 */
bool launch_status_value(const char *status, const char *field,
			 uint64_t *value);

/* ration.c: what readings of who has the RSS have cost. It may start zeroed. */
struct launch_ration {
	uint64_t credit_ns; /* how far ahead @paid_ns may be, for one more */
	uint64_t paid_ns;   /* when those so far will have been paid for */
	uint64_t read_ns;   /* of the latest */
	uint64_t rss;	    /* then */
};

bool launch_ration_allows(const struct launch_ration *ration, uint64_t now_ns,
			  uint64_t rss);
void launch_ration_spend(struct launch_ration *ration, uint64_t now_ns,
			 uint64_t cost_ns, uint64_t rss);

enum launch_children {
	LAUNCH_NO_CHILDREN,
	LAUNCH_CHILDREN_BESIDE, /* a.PID.htr, for the root's a.htr */
	LAUNCH_CHILDREN_NAMED,	/* NAME-PID.htr, in the root's folder */
};

/* All are random, and all 0 in a preload that was set up by hand. */
struct launch_pass {
	uint64_t id;  /* public: the run's group, and the name of its desk */
	uint64_t key; /* secret: shows the desk that a process is of the run */
	uint64_t proof; /* secret: shows a process that it is the run's desk */
};

#define LAUNCH_HEX "%016" PRIx64

/*
 * Process ids repeat, so a process hands @root and @recorder on only to its own
 * next program. Its children get 0.
 */
struct launch {
	const char *preload;
	const char *options;
	const char *record; /* the root's recording; may be empty */
	pid_t root;	    /* the process that was started */
	pid_t recorder;	    /* the one that recorded until this exec, or 0 */
	enum launch_children children;
	struct launch_pass pass;
	uint64_t
		forbidden; /* by the program's seccomp filters; see sandbox.c */
	char previous[NAME_MAX + 1]; /* the name of that one's file, or empty */
};

/* These bypass getenv() and unsetenv(), which bash replaces with its own. */
char *launch_getenv(char *const *env, const char *name);
void launch_unsetenv(char **env, const char *name);

/* The bytes that launch_environment() needs. */
size_t launch_environment_size(const struct launch *launch, char *const *env);
/* Makes in @memory a copy of @env, which may be NULL, that loads the preload. */
char **launch_environment(const struct launch *launch, char *const *env,
			  void *memory);

/* Likewise, a copy that doesn't load it. */
char **launch_environment_without(const struct launch *launch, char *const *env,
				  void *memory);
/* Fills in what LAUNCH_STATE carries, from its value. */
void launch_read_state(struct launch *launch, const char *state);

/* place.c */

/* NAME-PID.htr, with .SERIAL before the suffix if that is above 1. */
void launch_own_name(char leaf[NAME_MAX + 1], const char *name, pid_t pid,
		     uint32_t serial);
/* The name of a child's file in the root's folder. False if it is too long. */
bool launch_child_name(char leaf[NAME_MAX + 1], const struct launch *launch,
		       const char *name, pid_t pid, uint32_t serial);

/*
 * The desk of `heaptally run` makes the file of a process that can't, as after
 * a change of user. Each request is a datagram, and has one in answer.
 */
enum launch_errand {
	LAUNCH_DRAFT = 1,  /* the answer carries a new, empty file */
	LAUNCH_PUBLISH,	   /* names that file, and removes @previous */
	LAUNCH_DISCARD,	   /* removes it */
	LAUNCH_COMPLAIN,   /* prints @text */
	LAUNCH_NO_ROOM,	   /* counts a child that the disk had no room for */
	LAUNCH_FOUND_ROOM, /* takes that back, after its exec */
	LAUNCH_PASS_OVER, /* counts a child that can't load us; @text says why */
};

struct launch_request {
	uint64_t key;
	uint64_t errand;
	char text[512]; /* to publish, the program's name */
	char previous[NAME_MAX + 1];
};

struct launch_answer {
	uint64_t proof;
	int64_t error;		 /* 0 or -errno */
	char leaf[NAME_MAX + 1]; /* the name that it was given */
};

/* Room for the descriptor of an answer, or the sender of a request. */
union launch_control {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(sizeof(struct ucred))];
};

/* The address is abstract, so no mode or chroot hides it. Returns its length. */
socklen_t launch_desk_address(struct sockaddr_un *address, uint64_t id);

/* obstacle.c */

/* Finds the file that execvp() would run. Returns it, in @buf or not, or NULL. */
const char *launch_which(const char *name, char *buf, size_t size);

/*
 * Says why a preload can't get into the program at @path, or into a script's
 * interpreter: "is statically linked". NULL if nothing is known to stop it.
 * @env is the program's, and @wraps_malloc tells of the preload.
 */
const char *launch_obstacle(const char *path, char *const *env,
			    bool wraps_malloc);
/* Whether it is of a program that ignores LD_PRELOAD, and may hand it on. */
bool launch_obstacle_is_static(const char *why);
/* Whether it is set-uid or set-gid, even if to the ids that we have. */
bool launch_sets_ids(const char *path);
/* Why no program that this process starts could load @preload; or NULL. */
const char *launch_own_obstacle(const char *preload);

#endif

/* SPDX-License-Identifier: MIT */
/* The recordings of several processes, and who started whom. */
#ifndef HTALLY_TOOLS_TREE_TREE_H
#define HTALLY_TOOLS_TREE_TREE_H

#include "tools/target/set.h"

/* The line that help texts share. */
#define TREE_HELP                                                              \
	"TARGET is a recording, a process id, or a folder or pack of recordings.\n"

struct member {
	struct target *target;
	char *name;		     /* "nginx (4711)"; any bytes */
	const struct member *parent; /* if it is in the tree */
	/*
	 * What it forked from: the parent, or without that its first sibling.
	 * NULL if it inherited no memory.
	 */
	const struct member *source;
	bool forks;	   /* some member forked from it */
	bool lost;	   /* it could not be read again */
	uint64_t start_ns; /* since the first member's */
	uint64_t last_ns;  /* when it was last seen, likewise */
};

struct tree {
	struct targets set; /* its failures are the recordings that we lack */
	struct member
		*members; /* the oldest first; each process is there once */
	size_t count;
	size_t running;
	size_t died;
	bool related; /* some member has another for its parent or sibling */
	bool fleeting; /* may be set: a recording that has vanished is no failure */
	uint64_t last_ns;
	char *bias; /* the first reason for one, in the profiles loaded so far */
	char *operands; /* its TARGETs, for a command that we suggest */
};

/* Returns 0, or says why not and returns 1. */
int tree_open(struct tree *tree, char *const *words, size_t count);
/* Takes over @set, which is sorted, and @operands. */
void tree_of(struct tree *tree, struct targets *set, char *operands);
/* Returns 1 if a recording could not be read, which has been said; or 0. */
int tree_close(struct tree *tree);

/* As target_reload(). A failure is said and counted only once. */
bool tree_load(struct tree *tree, const struct member *member, uint32_t load);
/* Lets go of its history and profile. */
void tree_unload(const struct member *member);

/* For a --by that has no other key. It exits on any other value. */
bool tree_by_process(const char *value);

#endif

/* SPDX-License-Identifier: MIT */
/* Raising SIGTRAP after each instruction, in builds that define CAN_STEP. */
#ifndef TESTS_LIB_STEPPING_H
#define TESTS_LIB_STEPPING_H

#include "tests/lib/fixture.h"

/* A sanitizer's runtime can't be entered again in mid-instruction. */
#if (defined(__x86_64__) || defined(__aarch64__)) && !defined(SANITIZED) &&    \
	!defined(EMULATED)
#define CAN_STEP 1
/* On arm64 each step is several calls of ptrace, too slow for a long way. */
#ifdef __x86_64__
#define CAN_STEP_FAR 1
#endif
#endif

/* x86's bit for it. */
#define TRAP_FLAG 0x100

/* It does nothing on a machine that turns out not to step. */
void toggle_stepping(void);

#endif

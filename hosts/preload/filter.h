/* SPDX-License-Identifier: MIT */
/* What a seccomp filter would do with a system call. */
#ifndef HOSTS_PRELOAD_FILTER_H
#define HOSTS_PRELOAD_FILTER_H

#include <stdint.h>

/* The kernel's struct sock_filter and sock_fprog: musl comes without its headers. */
struct filter_step {
	uint16_t code;
	uint8_t if_true, if_false;
	uint32_t operand;
};

struct filter {
	uint16_t length;
	const struct filter_step *steps;
};

/* From best to worst. */
enum verdict {
	VERDICT_ALLOWED,
	VERDICT_FAILS,
	VERDICT_HARMS, /* it kills, raises a signal, or tells another process */
};

/* The worst for any arguments. @third is that argument, or -1 if it varies too. */
enum verdict filter_judge(const struct filter *filter, long number, long third);

#endif

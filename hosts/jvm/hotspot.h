/* SPDX-License-Identifier: MIT */
/*
 * What JVMTI doesn't tell. HotSpot exports tables of its own types and fields,
 * for debuggers, so nothing here depends on one version's layout. It also keeps
 * named counters, for jstat. Reading either runs no Java code.
 */
#ifndef HOSTS_JVM_HOTSPOT_H
#define HOSTS_JVM_HOTSPOT_H

#include <jni.h>
#include <stdbool.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

/* As java.lang.Runtime's methods. They need a Java thread, and may wait. */
extern struct hotspot_memory {
	jlong (*total)(void);
	jlong (*free)(void);
	jlong (*max)(void);
} hotspot_memory;

/* False if @vm is not a HotSpot. */
bool hotspot_open(JavaVM *vm);

/* The address of a field of @object, or of a static one; NULL if it has none. */
const void *hotspot_field(const void *object, const char *type,
			  const char *name);
/* What that field points to, or NULL. */
const void *hotspot_follow(const void *object, const char *type,
			   const char *name);

/* Whether -XX:+@name is in force. */
bool hotspot_flag(const char *name);
/* As 17. */
int hotspot_version(void);
/* The value of a counter, which is an int64_t or text; or NULL. */
const void *hotspot_counter(const char *name);

#pragma GCC visibility pop

#endif

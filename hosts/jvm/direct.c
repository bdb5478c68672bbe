// SPDX-License-Identifier: MIT
/*
 * Direct buffers, and all else that Java takes from malloc() through Unsafe.
 *
 * Inside malloc() the thread is in the JVM's own code, and JVMTI may not be
 * called. So we wrap the native methods, and take the sample once they return.
 * RegisterNatives() would print a warning, and doesn't tell what it replaces; we
 * edit the table from which the JVM is going to register them.
 */
#include <string.h>

#include "hosts/jvm/jvm.h"
#include "hosts/malloc/part.h"

static jlong(JNICALL *next_allocate)(JNIEnv *jni, jobject unsafe, jlong size);
static jlong(JNICALL *next_reallocate)(JNIEnv *jni, jobject unsafe, jlong old,
				       jlong size);

static bool started;

static jlong resume(JNIEnv *jni, jlong address)
{
	stack_allow(jni);
	/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
	malloc_resume((const void *)(uintptr_t)address, stack_walk);
	return address;
}

void direct_start(void)
{
	/*
	 * [direct] Pairs with is_watched(), or a walk could find no buffers.
	 * arm64: STLR.
	 */
	__atomic_store_n(&started, true, __ATOMIC_RELEASE);
}

static bool is_watched(void)
{
	/* [direct] Pairs with direct_start(). arm64: LDAR. */
	return __atomic_load_n(&started, __ATOMIC_ACQUIRE) && jvm.tally;
}

static jlong JNICALL allocate(JNIEnv *jni, jobject unsafe, jlong size)
{
	if (!is_watched())
		return next_allocate(jni, unsafe, size);
	malloc_defer();
	return resume(jni, next_allocate(jni, unsafe, size));
}

static jlong JNICALL reallocate(JNIEnv *jni, jobject unsafe, jlong old,
				jlong size)
{
	if (!is_watched())
		return next_reallocate(jni, unsafe, old, size);
	malloc_defer();
	return resume(jni, next_reallocate(jni, unsafe, old, size));
}

static bool is_text(const struct module *module, const char *at,
		    const char *text)
{
	const size_t size = strlen(text) + 1;

	return module_holds(module, at) &&
	       module_holds(module, at + size - 1) && !memcmp(at, text, size);
}

static bool is_method(const struct module *module, const JNINativeMethod *entry,
		      const char *name, const char *signature)
{
	return is_text(module, entry->name, name) &&
	       is_text(module, entry->signature, signature) &&
	       module_holds(module, entry->fnPtr);
}

/* The two are neighbours. */
static bool hook_in(const struct module *libjvm, uintptr_t low, uintptr_t high)
{
	for (uintptr_t at = (low + 7) & -8;
	     at + 2 * sizeof(JNINativeMethod) <= high; at += 8) {
		/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
		JNINativeMethod *pair = (JNINativeMethod *)at;

		if ((uintptr_t)pair->name - libjvm->bias >=
			    high - libjvm->bias ||
		    !is_method(libjvm, &pair[0], "allocateMemory0", "(J)J") ||
		    !is_method(libjvm, &pair[1], "reallocateMemory0", "(JJ)J"))
			continue;
		next_allocate = pair[0].fnPtr;
		next_reallocate = pair[1].fnPtr;
		pair[0].fnPtr = allocate;
		pair[1].fnPtr = reallocate;
		return true;
	}
	return false;
}

bool direct_hook(const struct module *libjvm)
{
	uintptr_t constants_end = 0;

	for (size_t i = 0; i < libjvm->count; i++)
		if (libjvm->headers[i].p_type == PT_GNU_RELRO)
			constants_end = libjvm->headers[i].p_vaddr +
					libjvm->headers[i].p_memsz;
	for (size_t i = 0; i < libjvm->count; i++) {
		const Elf64_Phdr *data = &libjvm->headers[i];
		const uintptr_t low = data->p_vaddr > constants_end ?
					      data->p_vaddr :
					      constants_end;

		if (data->p_type == PT_LOAD && data->p_flags & PF_W &&
		    hook_in(libjvm, libjvm->bias + low,
			    libjvm->bias + data->p_vaddr + data->p_filesz))
			return true;
	}
	return false;
}

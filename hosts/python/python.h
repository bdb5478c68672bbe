/* SPDX-License-Identifier: MIT */
/*
 * What the Python preload's files share. All but frames.c serve every version
 * with the headers of one, so they use only what is the same in 3.11 to 3.14:
 * functions, and not the macros that count references.
 */
#ifndef HOSTS_PYTHON_PYTHON_H
#define HOSTS_PYTHON_PYTHON_H

#include <Python.h>

#include "hosts/malloc/allocator.h"
#include "hosts/python/frames.h"

/* The preload also passes through programs that have no Python. */
#pragma weak PyCMethod_New
#pragma weak PyDict_GetItem
#pragma weak PyErr_Clear
#pragma weak PyEval_GetGlobals
#pragma weak PyGILState_GetThisThreadState
#pragma weak PyImport_Inittab
#pragma weak PyInterpreterState_Head
#pragma weak PyInterpreterState_Next
#pragma weak PyList_Append
#pragma weak PyLong_AsLong
#pragma weak PyMem_GetAllocator
#pragma weak PyMem_SetAllocator
#pragma weak PyModuleDef_Type
#pragma weak PyModule_AddStringConstant
#pragma weak PyModule_ExecDef
#pragma weak PyModule_FromDefAndSpec2
#pragma weak PyModule_New
#pragma weak PyObject_CallFunctionObjArgs
#pragma weak PyObject_GetArenaAllocator
#pragma weak PyObject_GetAttrString
#pragma weak PyObject_SetArenaAllocator
#pragma weak PyType_Type
#pragma weak PyUnicode_CompareWithASCIIString
#pragma weak PyUnicode_InternFromString
#pragma weak Py_AddPendingCall
#pragma weak Py_DecRef
#pragma weak Py_GetVersion
#pragma weak Py_IncRef
#pragma weak Py_IsInitialized
#pragma weak _Py_NoneStruct

#pragma GCC visibility push(hidden)

/* host.c */
extern struct module interpreter;
extern uint32_t python_minor;

/* arenas.c; pools.h has the rest. */
void arenas_hook(void);
/* For each new instance. */
void arenas_start(struct htally_space *space);
/* From here on no block seems to lie in a pool, so none is counted. */
void arenas_leave(void);
uint64_t arenas_bytes(void);
bool arenas_are_hooked(void);

/* blocks.c */
/* What debug hooks put before each object. */
extern size_t blocks_prefix;

/* From within the first allocation, which is about to be put in @pool. */
void blocks_hook(const void *pool);
int blocks_start(struct htally_space *space, bool exact);
void blocks_leave(void);
/* pymalloc could get no arena, and will ask malloc() for the block. */
void blocks_starved(void);
/* On any thread: has the next one with the GIL see to what is waiting for it. */
void blocks_beckon(void);
/* The bytes of pools that are in use; with exact=0, all of the arenas'. */
uint64_t blocks_live(void);

/* types.c. These need the GIL, and may make system calls. */
/* The type of the object that a live block holds, or NULL if it holds none. */
const PyTypeObject *types_find(const void *block, size_t size, bool dying);
/* For a block of malloc's that is about to be freed: it may be a class. */
void types_forget(const void *block);

/* The thread's latest sample, until it is known what it is. */
struct untyped {
	const void *block; /* or NULL */
	size_t size;
	uint32_t tries;
};

extern _Thread_local struct untyped untyped;

void types_await(const void *block, size_t size);
/* @dying is a block that is about to be freed, or NULL. */
void types_settle(const void *dying);
/* On each slow path, with the GIL or not. */
void types_keep_hurrying(void);

/* census.c. It needs the GIL, and counts as a collection for census=N. */
void census_if_due(void);

/* collect.c */
int collect_start(struct htally *tally, const struct htally_opts *opts);
/* A new reference to what goes in gc.callbacks; or NULL, with an exception. */
PyObject *collect_callback(void);

/* life.c */
void life_start(void);
/* On slow paths. The second needs the GIL, and a heap that is not mid-change. */
void life_poll(void);
void life_check_end(void);
bool life_is_ending(void);
/* Whether neither of those two has anything to do. */
bool life_is_steady(void);

/* stack.c */
/* The frame of our allocator's hook while it calls malloc(), or NULL. */
extern _Thread_local const void *stack_hook_frame;

/* False if this version was not built for. */
bool stack_start(void);
void stack_forked(void);
void stack_resume(void);
/* Waits until no thread reads Python's frames. None will until the above. */
void stack_pause(void);

#pragma GCC visibility pop

#endif

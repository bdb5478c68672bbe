// SPDX-License-Identifier: MIT
/*
 * The interpreter's life. Once it is up, a pending call adds our functions to
 * gc.callbacks and to atexit.
 *
 * Finalization frees everything, leaks too, so the recording ends before it:
 * from atexit, or if the program has cleared that, on the first slow path after.
 * A program that embeds Python may go on, and so then does the recording.
 */
#include "hosts/python/python.h"

enum stage {
	STARTING,
	RUNNING,
	ENDED
};

static uint32_t stage;
static int (*is_finalizing)(void);
static bool embedded;

static enum stage stage_now(void)
{
	return __atomic_load_n(&stage, __ATOMIC_RELAXED);
}

static bool advance(uint32_t from, enum stage to)
{
	return __atomic_compare_exchange_n(&stage, &from, to, false,
					   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void end(void)
{
	if (!advance(RUNNING, ENDED) && !advance(STARTING, ENDED))
		return;
	stack_pause();
	if (!preload_tally)
		return;
	if (untyped.block)
		types_settle(NULL);
	if (arenas_bytes() && htally_census_exiting(preload_latest))
		census_if_due();
	if (embedded) {
		htally_sample(preload_latest, NULL);
		return;
	}
	preload_host.leave();
	preload_finish();
}

bool life_is_ending(void)
{
	return is_finalizing();
}

bool life_is_steady(void)
{
	const enum stage now = stage_now();

	return now == RUNNING ? !is_finalizing() : now == ENDED && !embedded;
}

void life_check_end(void)
{
	if (stage_now() != ENDED && is_finalizing())
		end();
}

/* With a frame below it, the program has only called atexit._run_exitfuncs(). */
static PyObject *on_exit_call(PyObject *unused __attribute__((unused)),
			      PyObject *none __attribute__((unused)))
{
	if (!PyEval_GetGlobals())
		end();
	Py_IncRef(Py_None);
	return Py_None;
}

static PyMethodDef exit_callback = { "heaptally", on_exit_call, METH_NOARGS,
				     NULL };

static PyModuleDef *built_in(const char *name)
{
	for (const struct _inittab *entry = PyImport_Inittab; entry->name;
	     entry++) {
		PyObject *made =
			strcmp(entry->name, name) ? NULL : entry->initfunc();

		if (made && Py_TYPE(made) == &PyModuleDef_Type)
			return (PyModuleDef *)made;
	}
	return NULL;
}

/*
 * An import would show in sys.modules, and a pending call may come in the middle
 * of another. These modules keep their state in the interpreter, so a copy will do.
 */
static PyObject *member_of(const char *name, const char *member)
{
	PyModuleDef *definition = built_in(name);
	PyObject *spec = definition ? PyModule_New(name) : NULL;
	PyObject *module = NULL, *found = NULL;

	if (spec && !PyModule_AddStringConstant(spec, "name", name))
		module = PyModule_FromDefAndSpec(definition, spec);
	if (module && !PyModule_ExecDef(module, definition))
		found = PyObject_GetAttrString(module, member);
	Py_DecRef(module);
	Py_DecRef(spec);
	return found;
}

static bool watch_collections(void)
{
	PyObject *list = member_of("gc", "callbacks");
	PyObject *ours = list ? collect_callback() : NULL;
	const bool added = ours && !PyList_Append(list, ours);

	Py_DecRef(ours);
	Py_DecRef(list);
	return added;
}

static bool watch_exit(void)
{
	PyObject *add = member_of("atexit", "register");
	PyObject *ours =
		add ? PyCMethod_New(&exit_callback, NULL, NULL, NULL) : NULL;
	PyObject *added =
		ours ? PyObject_CallFunctionObjArgs(add, ours, NULL) : NULL;

	Py_DecRef(added);
	Py_DecRef(ours);
	Py_DecRef(add);
	return added;
}

static bool uses_mimalloc(void)
{
	const char *(*name_of)(void) =
		module_function(&interpreter, "_PyMem_GetCurrentAllocatorName");
	const char *name = name_of ? name_of() : NULL;

	return name && strstr(name, "mimalloc");
}

static int attach(void *unused __attribute__((unused)))
{
	if (!watch_exit() || !watch_collections()) {
		PyErr_Clear();
		preload_complain(
			"Python's gc or atexit module can't be used, so collections go unrecorded");
	}
	if (!arenas_are_hooked())
		preload_complain(
			"Python was started again, and dropped our hooks: its small objects are no longer counted");
	else if (uses_mimalloc())
		preload_complain(
			"Python's objects are in its own mimalloc, and are not counted: unset PYTHONMALLOC");
	stack_resume();
	return 0;
}

void life_poll(void)
{
	const enum stage now = stage_now();

	if (now == RUNNING || (now == ENDED && !embedded) ||
	    !Py_IsInitialized() || is_finalizing())
		return;
	if (PyGILState_GetThisThreadState() && advance(now, RUNNING) &&
	    Py_AddPendingCall(attach, NULL))
		advance(RUNNING, STARTING);
}

static void *note_main(const char *name, void *bound, const void *arg)
{
	(void)arg;
	if (module_same_name(name, "Py_BytesMain"))
		embedded = false;
	return bound;
}

static void look_for_main(const struct module *module, void *arg)
{
	if (!*module->name)
		imports_replace_in(module, note_main, arg);
}

void life_start(void)
{
	is_finalizing = module_function(&interpreter, "Py_IsFinalizing");
	if (!is_finalizing)
		is_finalizing =
			module_function(&interpreter, "_Py_IsFinalizing");
	/* The python command has the interpreter in it, or only calls its main. */
	embedded = *interpreter.name ||
		   !module_symbol(&interpreter, "Py_BytesMain");
	module_each(look_for_main, NULL);
}

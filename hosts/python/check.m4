dnl CPython's headers, for each version that has them. Its frames differ in each.
AC_ARG_VAR([PYTHONS], [interpreters to build the Python host for, or no
	(default: python3.11 to python3.14, in /usr/bin and on the PATH)])
: "${PYTHONS=/usr/bin/python3.11 /usr/bin/python3.12 /usr/bin/python3.13 \
/usr/bin/python3.14 python3.11 python3.12 python3.13 python3.14}"
PYTHON_FOUND= PYTHON_CFLAGS=
PYTHON11_CFLAGS= PYTHON12_CFLAGS= PYTHON13_CFLAGS= PYTHON14_CFLAGS=
AC_MSG_CHECKING([for CPython])
for python in $PYTHONS; do
	python_facts=`"$python" -c 'import sys, sysconfig as c
if not c.get_config_var("Py_GIL_DISABLED"):
    print("%d.%d:%s" % (*sys.version_info@<:@:2@:>@, c.get_path("include")))' \
		2>/dev/null` || continue
	python_include=${python_facts#*:}
	AS_CASE([$python_facts], [3.1@<:@1-4@:>@:*], [], [continue])
	python_minor=${python_facts%%:*}
	python_flags=PYTHON${python_minor#3.}_CFLAGS
	eval "test -z \"\$$python_flags\"" || continue
	dnl Headers of another architecture, as in a cross build, don't compile.
	python_cppflags=$CPPFLAGS
	CPPFLAGS="$CPPFLAGS -isystem $python_include"
	AC_COMPILE_IFELSE([AC_LANG_SOURCE([[#define Py_BUILD_CORE
#include <Python.h>
#include <internal/pycore_frame.h>]])], [
		eval "$python_flags=\"-isystem \$python_include\""
		: "${PYTHON_CFLAGS:=-isystem $python_include}"
		PYTHON_FOUND="$PYTHON_FOUND${PYTHON_FOUND:+ }$python"])
	CPPFLAGS=$python_cppflags
done
AC_MSG_RESULT([${PYTHON_FOUND:-no}])
AC_SUBST([PYTHON_FOUND])
AC_SUBST([PYTHON_CFLAGS])
AM_CONDITIONAL([HAVE_PYTHON], [test -n "$PYTHON_FOUND"])
m4_foreach([minor], [11, 12, 13, 14], [
	AC_SUBST([PYTHON]minor[_CFLAGS])
	AM_CONDITIONAL([HAVE_PYTHON]minor, [test -n "$PYTHON]minor[_CFLAGS"])])

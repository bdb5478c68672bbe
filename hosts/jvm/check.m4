dnl The host for the JVM takes only headers from a JDK, of version 11 or later.
AC_ARG_VAR([JAVA_HOME], [the JDK whose headers heaptally-jvm.so is built with, or no])
AC_MSG_CHECKING([for a JDK])
jdk=$JAVA_HOME
AS_IF([test -z "$jdk" && jdk=`command -v javac`],
	[jdk=`readlink -f "$jdk" | sed 's|/bin/javac$||'`])
have_jdk=no
AS_IF([grep SampledObjectAlloc "$jdk/include/jvmti.h" >/dev/null 2>&1], [
	have_jdk=$jdk
	JDK_CFLAGS="-isystem '$jdk/include' -isystem '$jdk/include/linux'"])
AC_MSG_RESULT([$have_jdk])
AS_IF([test "$have_jdk" = no && test "${JAVA_HOME:-no}" != no],
	[AC_MSG_WARN([no host for the JVM: JAVA_HOME, $JAVA_HOME, is not a JDK of version 11 or later])])
AC_SUBST([JDK_CFLAGS])
AM_CONDITIONAL([HAVE_JDK], [test "$have_jdk" != no])

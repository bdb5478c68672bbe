AC_PREREQ([2.69])
AC_INIT([heaptally], [1.0.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([include/heaptally/heaptally.h])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
dnl A copy in another project's repository has lost its file times, and so needs
dnl --disable-maintainer-mode.
AM_MAINTAINER_MODE([enable])

AC_PROG_CC
AC_PROG_CXX
AM_PROG_AR
AC_PROG_RANLIB
AC_PROG_AWK
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

PKG_CHECK_MODULES([URCU], [liburcu-mb >= 0.11])
PKG_CHECK_MODULES([CK], [ck])
AC_CHECK_HEADERS([sys/rseq.h])

dnl Hosts are built where their library is found.
PKG_CHECK_MODULES([SQLITE], [sqlite3], [have_sqlite=yes], [have_sqlite=no])
AM_CONDITIONAL([HAVE_SQLITE], [test "$have_sqlite" = yes])
have_lua=no
for LUA_PACKAGE in lua5.4 lua-5.4 lua54 lua; do
	PKG_CHECK_EXISTS([$LUA_PACKAGE >= 5.4 $LUA_PACKAGE < 5.5],
		[have_lua=yes; break])
done
AS_IF([test "$have_lua" = yes], [PKG_CHECK_MODULES([LUA], [$LUA_PACKAGE])])
AC_SUBST([LUA_PACKAGE])
AM_CONDITIONAL([HAVE_LUA], [test "$have_lua" = yes])
PKG_CHECK_MODULES([LIBGC], [bdw-gc >= 8.0], [have_libgc=yes], [have_libgc=no])
AM_CONDITIONAL([HAVE_LIBGC], [test "$have_libgc" = yes])
m4_include([hosts/python/check.m4])
m4_include([hosts/jvm/check.m4])

AC_ARG_ENABLE([tools],
	[AS_HELP_STRING([--disable-tools],
		[leave out the heaptally command, and the libraries that only it needs])])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" != no])
dnl TOOL_NEEDS(WHAT, DEBIAN-PACKAGES)
AC_DEFUN([TOOL_NEEDS], [AC_MSG_ERROR([the heaptally command needs $1 (on Debian: $2).
To build the library alone, give --disable-tools.])])
AS_IF([test "$enable_tools" != no], [
	PKG_CHECK_MODULES([PROFILE], [libdw >= 0.175 libelf zlib], [],
		[TOOL_NEEDS([libdw, libelf and zlib], [libdw-dev zlib1g-dev])])
	PKG_CHECK_MODULES([ZSTD], [libzstd],
		[AC_DEFINE([HAVE_ZSTD], [1], [For DWARF that zstd compressed.])], [:])
	PKG_CHECK_MODULES([LZMA], [liblzma],
		[AC_DEFINE([HAVE_LZMA], [1], [For .gnu_debugdata.])], [:])
	PROFILE_CFLAGS="$PROFILE_CFLAGS $ZSTD_CFLAGS $LZMA_CFLAGS"
	PROFILE_LIBS="$PROFILE_LIBS $ZSTD_LIBS $LZMA_LIBS"
	AC_CHECK_LIB([iberty], [rust_demangle], [:],
		[TOOL_NEEDS([libiberty], [libiberty-dev])])
	AC_CHECK_HEADERS([libiberty/demangle.h], [], [], [#define HAVE_DECL_BASENAME 1
#include <stddef.h>])
	PKG_CHECK_MODULES([NCURSES], [ncursesw], [],
		[TOOL_NEEDS([ncurses], [libncurses-dev])])
])

dnl The report's charts over time. The file is built into the command.
AC_ARG_VAR([DYGRAPHS], [dygraph.min.js, version 2, or no; for heaptally report])
AC_ARG_VAR([DYGRAPHS_LICENSE], [its licence, which each report carries])
: "${DYGRAPHS:=/usr/share/javascript/dygraphs/dygraph.min.js}"
: "${DYGRAPHS_LICENSE:=/usr/share/doc/libjs-dygraphs/copyright}"
AS_IF([test "$enable_tools" = no || test "$DYGRAPHS" = no],
	[DYGRAPHS= DYGRAPHS_LICENSE=],
	[test ! -f "$DYGRAPHS" || test ! -f "$DYGRAPHS_LICENSE"],
	[AC_MSG_WARN([reports will have no charts over time: they need $DYGRAPHS
and $DYGRAPHS_LICENSE (on Debian: libjs-dygraphs)])
	DYGRAPHS= DYGRAPHS_LICENSE=])

AC_ARG_ENABLE([usdt],
	[AS_HELP_STRING([--disable-usdt],
		[leave out the USDT probes (default: in if sys/sdt.h is found)])])
AS_IF([test "$enable_usdt" != no], [
	AC_CHECK_HEADER([sys/sdt.h],
		[AC_DEFINE([HTALLY_USDT], [1], [Compile the USDT probes in.])],
		[AS_IF([test "$enable_usdt" = yes],
			[AC_MSG_ERROR([--enable-usdt needs sys/sdt.h])])])])

AC_ARG_ENABLE([page-census],
	[AS_HELP_STRING([--disable-page-census],
		[leave out the taking of page censuses; hosts still build])])
AM_CONDITIONAL([PAGE_CENSUS], [test "$enable_page_census" != no])
AS_IF([test "$enable_page_census" = no], [CENSUS_CFLAGS=-DHTALLY_NO_CENSUS])
AC_SUBST([CENSUS_CFLAGS])

AC_ARG_ENABLE([werror],
	[AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

layout=`cd "$srcdir" && find include lib purposes stats export sampler \
	-name '*.h' | sort | xargs cat | cksum | cut -d ' ' -f 1`
AC_DEFINE_UNQUOTED([HTALLY_LAYOUT_ID], ["$layout"],
	[Equal in copies of the archive that can use each other's parts.])

dnl What a host links after the archive. It needs liburcu at run time only if it
dnl reads the ring, also under a compiler that doesn't pass --as-needed itself.
dnl Not --push-state, which cgo refuses.
AC_SUBST([HOST_LIBS],
	["-Wl,--as-needed $URCU_LIBS -Wl,--no-as-needed -pthread -ldl"])

AC_CONFIG_FILES([Makefile
	heaptally.pc:packaging/heaptally.pc.in
	heaptally-uninstalled.pc:packaging/heaptally-uninstalled.pc.in
	packaging/heaptally-config.cmake
	packaging/heaptally-config-version.cmake])
AC_OUTPUT

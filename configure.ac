AC_INIT([rmasim], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/command/command.h])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_CHECK_PROGS([any_cc], [gcc cc clang])
AS_IF([test -z "$CC$any_cc"], [AC_MSG_ERROR([a C compiler is missing: install the package build-essential])])
AC_PROG_CC
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_LN_S
AM_PROG_AR
AC_PROG_RANLIB
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing: install the package pkg-config])])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the package pkg-config])])

dnl SimGrid's headers need both.
AC_LANG_PUSH([C++])
AC_CHECK_HEADER([vector], [], [AC_MSG_ERROR([a C++ compiler is missing: install the package g++])], [ ])
AC_CHECK_HEADER([boost/version.hpp], [], [AC_MSG_ERROR([Boost is missing: install the package libboost-dev])], [ ])
AC_LANG_POP([C++])

dnl RMASIM_REQUIRE(VARIABLE, pkg-config module, Debian package)
AC_DEFUN([RMASIM_REQUIRE],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing: install the package $3])])])
dnl RMASIM_OPTIONAL(VARIABLE, pkg-config module, Debian package, what is lost without it)
AC_DEFUN([RMASIM_OPTIONAL],
  [PKG_CHECK_MODULES([$1], [$2], [have_$1=yes; AC_DEFINE([HAVE_$1], [1], [Define if $2 is installed.])],
                     [have_$1=no; AC_MSG_WARN([$2 is missing, so $4: install the package $3])])
   AM_CONDITIONAL([HAVE_$1], [test "$have_$1" = yes])])

RMASIM_REQUIRE([SIMGRID], [simgrid >= 3.32], [libsimgrid-dev])
dnl Warnings in its headers are not ours to mend.
SIMGRID_CFLAGS=`echo " $SIMGRID_CFLAGS" | sed 's/ -I/ -isystem /g'`
RMASIM_REQUIRE([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
RMASIM_REQUIRE([XML], [libxml-2.0], [libxml2-dev])
RMASIM_REQUIRE([JANSSON], [jansson], [libjansson-dev])
RMASIM_REQUIRE([ZLIB], [zlib], [zlib1g-dev])
RMASIM_REQUIRE([GSL], [gsl], [libgsl-dev])
RMASIM_REQUIRE([MPICH], [mpich >= 4.0], [libmpich-dev])
RMASIM_OPTIONAL([DW], [libdw], [libdw-dev], [reports give addresses for source lines])
RMASIM_OPTIONAL([OTF2], [otf2 >= 3.0], [libotf2-trace-dev], [--otf2 is left out])
RMASIM_OPTIONAL([CHECK], [check], [check], [the unit tests are left out])

dnl rmasim copies d3 into each page that it writes, so the package may also be installed later.
AC_ARG_WITH([d3], [AS_HELP_STRING([--with-d3=FILE], [version 3 of d3.min.js, for --html])], [],
  [with_d3=/usr/share/javascript/d3/d3.min.js])
AS_IF([test -r "$with_d3"], [], [AC_MSG_WARN([d3 is missing, so --html is refused: install the package libjs-d3])])
AC_DEFINE_UNQUOTED([D3_PATH], ["$with_d3"], [Where d3 is.])

dnl Plain mpicc may be Open MPI's.
AC_PATH_PROGS([MPICC], [mpicc.mpich mpicc])
AS_IF([test -z "$MPICC"], [AC_MSG_WARN([mpicc is missing, so the tests cannot run: install the package mpich])])
dnl For a second recorder.
AC_PATH_PROG([OPEN_MPICC], [mpicc.openmpi])
AM_CONDITIONAL([HAVE_OPEN_MPI], [test -n "$OPEN_MPICC" && $PKG_CONFIG --exists ompi-c])
AC_SUBST([MPICH_CPPFLAGS], [`$PKG_CONFIG --cflags-only-I mpich`])

dnl AddressSanitizer must find the C++ library at the start, or it fails when the SimGrid adapter throws.
AS_CASE(["$CC $CFLAGS"], [*-fsanitize=*address*], [SANITIZER_LIBS=-Wl,--push-state,--no-as-needed,-lstdc++,--pop-state])
AC_SUBST([SANITIZER_LIBS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNINGS="-Wall -Wextra -Wshadow -Wformat=2"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

dnl On x86, GCC clears a struct of 100 bytes with `rep stos`, which takes several times as long as memset.
AC_MSG_CHECKING([for flags that tune the engine])
given_CFLAGS=$CFLAGS
CFLAGS="$CFLAGS -Werror -mstringop-strategy=libcall"
AC_COMPILE_IFELSE([AC_LANG_SOURCE([int tuned;])], [TUNING=-mstringop-strategy=libcall])
CFLAGS=$given_CFLAGS
AC_MSG_RESULT([${TUNING:-none}])
AC_SUBST([TUNING])

AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with AddressSanitizer and UBSan, for tests])])
AS_IF([test "$enable_sanitizers" = yes], [SANITIZERS="-fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([SANITIZERS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT

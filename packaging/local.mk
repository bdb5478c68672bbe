# How other build systems find the library.

pkgconfig_DATA += heaptally.pc
cmakedir = $(libdir)/cmake/heaptally
cmake_DATA = packaging/heaptally-config.cmake \
	packaging/heaptally-config-version.cmake

# The folders are written at install time, since "make install prefix=DIR" may
# choose others than configure did.
install-data-hook: install-folders
.PHONY: install-folders
install-folders:
	{ printf '%s\n' 'prefix=$(prefix)' 'libdir=$(libdir)' \
		'includedir=$(includedir)' | \
	  sed -e '2,$$s|=$(prefix)/|=$${prefix}/|' -e 's/ /\\ /g' && \
	  sed '/^[a-z_]*=/d' heaptally.pc; } \
	  >'$(DESTDIR)$(pkgconfigdir)/heaptally.pc'
	{ printf 'set(%s [==[%s]==])\n' _heaptally_lib '$(libdir)' \
		_heaptally_include '$(includedir)' && \
	  cat packaging/heaptally-config.cmake; } \
	  >'$(DESTDIR)$(cmakedir)/heaptally-config.cmake'

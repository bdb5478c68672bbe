# SPDX-License-Identifier: MIT
# A host that builds the library from its own copy, and installs nothing:
#
#   make -f host.mk [HEAPTALLY=FOLDER]
#
# The copy is an unpacked release, or a checkout, which also needs autoconf and
# automake.

HEAPTALLY = third_party/heaptally
heaptally_build = build/heaptally
heaptally_flags = PKG_CONFIG_PATH="$(heaptally_build):$$PKG_CONFIG_PATH" \
	pkg-config --cflags --libs heaptally

host: host.c $(heaptally_build)/libheaptally.a
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ host.c $$($(heaptally_flags))

$(HEAPTALLY)/configure:
	cd $(HEAPTALLY) && ./bootstrap

$(heaptally_build)/Makefile: | $(HEAPTALLY)/configure
	mkdir -p $(@D)
	cd $(@D) && $(abspath $(HEAPTALLY))/configure --quiet --disable-tools \
		--disable-maintainer-mode CC='$(CC)'

# Its own Makefile knows whether it is up to date.
$(heaptally_build)/libheaptally.a: $(heaptally_build)/Makefile FORCE
	$(MAKE) -C $(@D) libheaptally.a

.PHONY: FORCE

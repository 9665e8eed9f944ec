# `make dist`, `make deb` and `make rockspec` each write one file into build/.

VERSION := $(shell sed -n 's/.*CLEAVE_VERSION "\(.*\)"/\1/p' src/base/version.h)
DIST_FILES := $(wildcard Makefile *.md *.rockspec LICENSE* docs lua scripts spec src) \
  .busted .ci .clang-format .clang-tidy .gitignore .luacheckrc .luarc.json .stylua.toml
ROCKSPEC := cleave-scm-1.rockspec
URL ?= git+file://$(CURDIR)
MAINTAINER ?= cleave <root@localhost>

DEB_ROOT := $(BUILD)/deb/debian/cleave
DEB_BINARIES := usr/bin/cleave usr/lib/lua/5.4/cleave/native.so
DEB_OPTIONAL = $(addprefix usr/lib/lua/5.4/cleave/,$(notdir $(MPI_MODULE) $(WIRE_MODULE)))

.PHONY: dist deb rockspec

dist:
	@mkdir -p $(BUILD)
	tar --create --gzip --file $(BUILD)/cleave-$(VERSION).tar.gz --sort=name --owner=0 --group=0 \
	  --numeric-owner --transform 's,^,cleave-$(VERSION)/,S' $(DIST_FILES)

# dpkg's tools work in a folder that has debian/control and debian/changelog.
deb: require-deb
	rm -rf $(BUILD)/deb
	@$(MAKE) $(PARALLEL) install PREFIX=/usr DESTDIR=$(DEB_ROOT)
	cd $(DEB_ROOT) && strip $(DEB_BINARIES) $(DEB_OPTIONAL) && gzip -9n usr/share/man/man1/*.1
	install -m 644 scripts/make/debian.copyright $(DEB_ROOT)/usr/share/doc/cleave/copyright
	install -d $(DEB_ROOT)/DEBIAN
	sed "s|@MAINTAINER@|$(MAINTAINER)|" scripts/make/debian.control >$(BUILD)/deb/debian/control
	printf 'cleave (%s) unstable; urgency=low\n\n  * Built from source.\n\n -- %s  %s\n' \
	  $(VERSION) "$(MAINTAINER)" "$$(date -R)" >$(BUILD)/deb/debian/changelog
	cd $(BUILD)/deb && dpkg-shlibdeps --warnings=0 $(DEB_BINARIES:%=debian/cleave/%) \
	  -dSuggests $(DEB_OPTIONAL:%=debian/cleave/%) && dpkg-gencontrol -Pdebian/cleave
	dpkg-deb --root-owner-group -Zgzip --build $(DEB_ROOT) $(BUILD)

rockspec:
	@mkdir -p $(BUILD)
	sed 's|url = ".*"|url = "$(URL)"|' $(ROCKSPEC) >$(BUILD)/$(ROCKSPEC)

# `make install` and `make uninstall`, which honour PREFIX and DESTDIR. The executable finds the
# modules relative to itself, so only LuaRocks, which moves them there later, sets the folders.

PREFIX ?= /usr/local
# Not every shell expands the tilde of PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
BINDIR = $(PREFIX)/bin
LUADIR = $(PREFIX)/share/lua/5.4
LIBDIR = $(PREFIX)/lib/lua/5.4
DATADIR = $(PREFIX)/share

PROGRAMS = $(BUILD)/cleave $(TOOLS)
MANUALS = docs/cleave.1 $(TOOL_MANUALS)
NATIVE_MODULES = $(BUILD)/lib/cleave/native.so $(MPI_MODULE) $(WIRE_MODULE)

.PHONY: install install-files uninstall

# Bytecode records where its source is, so the build's own is of no use here.
install: install-files
	@umask 022 && $(call precompile,$(DESTDIR)$(LIBDIR),$$(realpath -m "$(LUADIR)"))

# Uninstalling leaves no module of an older version behind, and must wait for a good build.
install-files: all manuals
	@$(MAKE) --no-print-directory uninstall
	install -D -m 755 -t "$(DESTDIR)$(BINDIR)" $(PROGRAMS)
	install -D -m 644 -t "$(DESTDIR)$(LIBDIR)/cleave" $(NATIVE_MODULES)
	install -d "$(DESTDIR)$(LUADIR)/cleave"
	umask 022 && cp -R --no-preserve=mode lua/cleave "$(DESTDIR)$(LUADIR)"
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/man/man1" $(MANUALS)
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/cleave" docs/*.md $(wildcard docs/*.gif docs/*.ipynb) scripts/demo.lua
	install -D -m 644 -t "$(DESTDIR)$(DATADIR)/doc/cleave/pictures" docs/pictures/*

uninstall:
	rm -f $(foreach program,$(notdir $(PROGRAMS)),"$(DESTDIR)$(BINDIR)/$(program)")
	rm -f $(foreach page,$(notdir $(MANUALS)),"$(DESTDIR)$(DATADIR)/man/man1/$(page)")
	rm -rf "$(DESTDIR)$(LIBDIR)/cleave" "$(DESTDIR)$(LUADIR)/cleave" "$(DESTDIR)$(DATADIR)/doc/cleave"

# What goes with the executable: the library's bytecode, the reference page (`make reference`) and
# the pseudo-terminal module that drives the prompt in the specs.

LIBRARY_SOURCES := $(sort $(shell find lua -name '*.lua' -not -path 'lua/cleave/types/*'))

# $(call precompile,NATIVE_FOLDER,LUA_FOLDER), where LUA_FOLDER is the real path at run time.
precompile = mkdir -p "$(1)/cleave/bytecode" && \
  $(BUILD)/cleave -E scripts/precompile.lua "$(1)/cleave/bytecode" "$(2)" $(LIBRARY_SOURCES)

.PHONY: reference

all: $(BUILD)/lib/cleave/bytecode/cleave.luac

$(BUILD)/lib/cleave/bytecode/cleave.luac: $(LIBRARY_SOURCES) scripts/precompile.lua | $(BUILD)/cleave
	@$(call precompile,$(BUILD)/lib,$(realpath $(BUILD))/lua)

reference: all
	$(BUILD)/cleave scripts/reference.lua docs/reference.md

suite-programs: $(BUILD)/checks/pty.so

$(BUILD)/checks/pty.so: $(BUILD)/obj/spec/support/pty.o
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ -lutil

# `make reference` rewrites docs/reference.md. The prompt's specs need a pseudo-terminal module.

.PHONY: reference

reference: all
	$(BUILD)/cleave scripts/reference.lua docs/reference.md

check: $(BUILD)/checks/pty.so

$(BUILD)/checks/pty.so: $(BUILD)/obj/spec/support/pty.o
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ -lutil

# The command-line tools. Each finds `cleave` in its own folder, in the build or once installed.

TOOLS := $(BUILD)/cleave-train $(BUILD)/cleave-predict
TOOL_MANUALS := $(TOOLS:%=%.1)

.PHONY: manuals

all: $(TOOLS)
manuals: $(TOOL_MANUALS)

$(TOOLS): $(BUILD)/%: scripts/%
	install -D -m 755 $< $@

$(TOOL_MANUALS): $(BUILD)/cleave-%.1: scripts/manual.lua $(wildcard lua/cleave/tools/*.lua) | $(BUILD)/cleave
	$(BUILD)/cleave scripts/manual.lua $* >$@

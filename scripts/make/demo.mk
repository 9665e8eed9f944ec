# `make demo` installs what the build needs, builds the executable and the tools, and runs the demo.

.PHONY: demo

demo: packages-build
	@echo "Building $(BUILD)/cleave"
	@$(MAKE) $(PARALLEL) --silent $(BUILD)/cleave $(TOOLS)
	$(BUILD)/cleave scripts/demo.lua

# The command-line tools. Each finds `cleave` in its own folder, in the build or once installed.

TOOLS := $(BUILD)/cleave-train $(BUILD)/cleave-predict

all: $(TOOLS)

$(TOOLS): $(BUILD)/%: scripts/%
	install -D -m 755 $< $@

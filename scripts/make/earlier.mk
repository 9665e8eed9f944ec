# Builds an earlier release from the history. `make check-release` has this code open its files and
# run its examples, and `make bench-release` times the two in turn.

RELEASE ?= 0a04378
RELEASE_TREE := $(abspath $(BUILD))/release-$(RELEASE)

.PHONY: check-release bench-release

# The release's own Makefile knows its packages, and must not inherit this build's variables.
$(RELEASE_TREE)/build/cleave:
	mkdir -p $(RELEASE_TREE)
	git archive $(RELEASE) | tar -x -C $(RELEASE_TREE)
	cd $(RELEASE_TREE) && export MAKEFLAGS= && make -s packages-build && make -s -j$(JOBS) BUILD=build

check-release: $(RELEASE_TREE)/build/cleave
	CLEAVE_RELEASE=$(RELEASE_TREE) $(MAKE) $(PARALLEL) check SPEC=spec/release

bench-release: $(RELEASE_TREE)/build/cleave
	@CLEAVE_RELEASE=$(RELEASE_TREE) $(MAKE) --no-print-directory bench-run

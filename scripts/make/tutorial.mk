# `make tutorial` regenerates the output and pictures of the tutorial and the other pages, and the notebook.

ILLUSTRATED = $(shell grep -l '^!\[' docs/*.md)

.PHONY: tutorial

tutorial: all
	@mkdir -p $(BUILD)/illustrate docs/pictures
	cd $(BUILD)/illustrate && ../cleave $(abspath scripts/illustrate.lua $(ILLUSTRATED))

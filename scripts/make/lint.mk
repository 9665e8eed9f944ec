# `make lint` checks all code, and `make format` rewrites its layout.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cleave
LINT_PATH = PATH="$(CACHE)/stylua/node_modules/.bin:$(CACHE)/lint/bin:$$PATH"
C_FILES = $(sort $(shell find src spec scripts -name '*.[ch]'))
LUA_FOLDERS := lua scripts spec

.PHONY: lint format

format:
	clang-format -i $(C_FILES)
	$(LINT_PATH) stylua $(LUA_FOLDERS)

lint:
	clang-format --dry-run --Werror $(C_FILES)
	$(LINT_PATH) stylua --check $(LUA_FOLDERS)
	luacheck --quiet $(LUA_FOLDERS)

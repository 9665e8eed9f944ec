# `make lint` installs the linters that it lacks and runs them all; `make format` rewrites layout.
# `make lint-tidy C_FILES=src/base/random.c` runs one of them on one file.

STYLUA_VERSION := 2.5.2
LANGUAGE_SERVER_VERSION := 3.17.1

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/cleave
STYLUA_FOLDER := $(CACHE)/stylua-$(STYLUA_VERSION)
STYLUA := $(STYLUA_FOLDER)/node_modules/.bin/stylua
LANGUAGE_SERVER_FOLDER := $(CACHE)/lua-language-server-$(LANGUAGE_SERVER_VERSION)
LANGUAGE_SERVER := $(LANGUAGE_SERVER_FOLDER)/bin/lua-language-server

C_FILES := $(sort $(shell find src spec scripts -name '*.[ch]'))
LUA_FILES := lua scripts spec $(wildcard *.rockspec)
LUA_TOOLS := $(wildcard scripts/cleave-*)
# A tool's first statement is also a shell assignment, which spaces around its `=` would break.
PAST_SHELL_HEADER := --range-start 12

TIDY = clang-tidy-$(LLVM_VERSION) --quiet
TIDY_FLAGS = $(LANGUAGE) $(WARNINGS) $(INCLUDES) $(MPI_INCLUDES) $(WIRE_INCLUDES) -fno-caret-diagnostics
PER_ISA_FILES := src/simd/kernels/% src/models/network/layers/in_% scripts/bench/tile/kernels/%
TIDY_KERNELS := $(addprefix tidy/,$(filter $(PER_ISA_FILES),$(C_FILES)))
TIDY_OTHERS := $(addprefix tidy/,$(filter-out $(PER_ISA_FILES) %.h,$(C_FILES)))
LINTERS := lint-clang-format lint-stylua lint-luacheck lint-types lint-tidy

.PHONY: lint format $(LINTERS) $(TIDY_KERNELS) $(TIDY_OTHERS)

lint: packages-lint
	@$(MAKE) $(PARALLEL) --keep-going --output-sync $(LINTERS)

format: packages-lint $(STYLUA)
	@clang-format-$(LLVM_VERSION) -i $(C_FILES)
	$(STYLUA) $(LUA_FILES)
	$(STYLUA) $(PAST_SHELL_HEADER) $(LUA_TOOLS)

lint-clang-format:
	@clang-format-$(LLVM_VERSION) --dry-run --Werror $(C_FILES)

lint-stylua: $(STYLUA)
	$(STYLUA) --check $(LUA_FILES)
	$(STYLUA) --check $(PAST_SHELL_HEADER) $(LUA_TOOLS)

lint-luacheck:
	luacheck --quiet $(LUA_FILES) $(LUA_TOOLS)

# .luarc.json leaves out the specs, which pass wrong types on purpose.
lint-types: $(LANGUAGE_SERVER)
	$(LANGUAGE_SERVER) --check . --checklevel=Warning --logpath=$(abspath $(BUILD))/lint

lint-tidy: $(TIDY_KERNELS) $(TIDY_OTHERS)

$(TIDY_OTHERS): tidy/%:
	@$(TIDY) $* -- $(TIDY_FLAGS)

$(TIDY_KERNELS): tidy/%:
	@set -e; $(foreach isa,$(ISAS),$(TIDY) $* -- $(TIDY_FLAGS) -DSIMD_ISA=$(isa) $(ISA_$(isa));)

# conda-forge's build of StyLua cannot parse Lua 5.4, so this is its makers' npm package.
$(STYLUA):
	@command -v npm >/dev/null || scripts/packages.sh install npm
	npm install --no-audit --no-fund --prefix $(STYLUA_FOLDER) @johnnymorganz/stylua-bin@$(STYLUA_VERSION)

$(LANGUAGE_SERVER):
	@command -v micromamba >/dev/null || { \
	  echo "lua-language-server comes from conda-forge through micromamba, which is not on PATH."; \
	  echo "Install it as the Mamba user guide says under 'Micromamba Installation', or name"; \
	  echo "your own copy: make lint LANGUAGE_SERVER=/path/to/lua-language-server"; exit 1; } >&2
	micromamba create --yes --quiet --prefix $(LANGUAGE_SERVER_FOLDER) --channel conda-forge \
	  lua-language-server=$(LANGUAGE_SERVER_VERSION)

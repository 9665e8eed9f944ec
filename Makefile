# `make` builds build/cleave. The other targets are in scripts/make, one topic a file.

BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
JOBS ?= $(shell nproc)
LIBRARIES := zlib libutf8proc jansson sqlite3
# Debian calls it lua5.4, Arch lua54 and Fedora lua.
LUA_PACKAGE := $(firstword $(foreach name,lua5.4 lua-5.4 lua54 lua, \
  $(shell $(PKG_CONFIG) --exists '$(name) >= 5.4' '$(name) < 5.5' 2>/dev/null && echo $(name))) lua5.4)

# For a nested make. A target that installs packages builds in one, because the pkg-config results
# below are read when make starts.
PARALLEL = --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Contraction is off so that a result never depends on where the compiler found a multiply-add.
# -fopenmp-simd only allows `#pragma omp simd`; no OpenMP library is used.
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc -pthread -fopenmp-simd -ffp-contract=off -fno-math-errno
INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(LUA_PACKAGE) $(LIBRARIES) 2>/dev/null))
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(INCLUDES) -fPIC -fvisibility=hidden -MMD -MP $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) -pthread $(CFLAGS) $(LDFLAGS) -Wl,--as-needed
CORE_LIBS := $(shell $(PKG_CONFIG) --libs $(LIBRARIES) 2>/dev/null) -lm
HOST_LIBS := $(shell $(PKG_CONFIG) --libs $(LUA_PACKAGE) readline 2>/dev/null)

# The vector kernels and the network's layers are compiled once for each instruction set.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
ISAS := baseline $(if $(filter x86_64,$(MACHINE)),avx2 avx512) $(if $(filter aarch64,$(MACHINE)),neon)
ISA_baseline := -DSIMD_BYTES=16
ISA_neon := -DSIMD_BYTES=16 -DSIMD_NEON
ISA_avx2 := -DSIMD_BYTES=32 -mavx2 -mfma -mbmi
ISA_avx512 := -DSIMD_BYTES=64 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma -mbmi

# Runs the 64-byte code on an AVX2 machine, so that it can be tested there.
ifdef EMULATE_AVX512
ISA_avx512 := -DSIMD_BYTES=64 -mavx2 -mfma -Wno-psabi
LANGUAGE += -DCLEAVE_EMULATE_AVX512
endif

sources = $(sort $(shell find $(1) -name '*.c' 2>/dev/null))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
KERNEL_SOURCES := $(call sources,src/simd/kernels)
SIMD_OBJECTS := $(call objects,src/simd/isa.c) \
  $(foreach isa,$(ISAS),$(KERNEL_SOURCES:%.c=$(BUILD)/obj/%.$(isa).o))
BASE_OBJECTS := $(call objects,$(call sources,src/base))
LAYER_SOURCES := $(call sources,src/models/network/layers)
CORE_OBJECTS := $(BASE_OBJECTS) $(SIMD_OBJECTS) \
  $(call objects,$(filter-out $(LAYER_SOURCES),$(call sources,src/data src/models))) \
  $(foreach isa,$(ISAS),$(LAYER_SOURCES:%.c=$(BUILD)/obj/%.$(isa).o))
BIND_OBJECTS := $(call objects,$(filter-out src/bind/mpi/% src/bind/jupyter/%,$(call sources,src/bind)))
HOST_OBJECTS := $(call objects,$(call sources,src/host))

.PHONY: all clean
.DELETE_ON_ERROR:

all: $(BUILD)/cleave $(BUILD)/lib/cleave/native.so

$(BUILD)/cleave: $(HOST_OBJECTS) $(BIND_OBJECTS) $(CORE_OBJECTS) | $(BUILD)/lua
	$(LINK) -o $@ $^ $(HOST_LIBS) $(CORE_LIBS)

# The pool's threads outlive a Lua state, so their code must stay loaded, hence nodelete. Lua's own
# symbols come from the host.
$(BUILD)/lib/cleave/native.so: $(BIND_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete -o $@ $^ $(CORE_LIBS)

$(BUILD)/lua:
	@mkdir -p $(@D)
	ln -sfnr lua $@

$(BUILD)/obj/%.o: %.c | $(BUILD)/obj
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

define kernel_rule
$(BUILD)/obj/%.$(1).o: %.c | $(BUILD)/obj
	@mkdir -p $$(@D)
	$$(COMPILE) -DSIMD_ISA=$(1) $$(ISA_$(1)) -c -o $$@ $$<
endef
$(foreach isa,$(ISAS),$(eval $(call kernel_rule,$(isa))))

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard scripts/make/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# `make check` runs the suite; SPEC=spec/models picks a part of it.

SPEC ?= spec
KERNEL_CHECKS := $(patsubst spec/simd/%.c,$(BUILD)/checks/%,$(wildcard spec/simd/*_check.c))

.PHONY: check kernel-checks check-sanitized

kernel-checks: $(KERNEL_CHECKS)

$(KERNEL_CHECKS): $(BUILD)/checks/%: $(BUILD)/obj/spec/simd/%.o $(BASE_OBJECTS) $(SIMD_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lm

# The busted command itself would start Lua 5.1.
check: all kernel-checks
	$(BUILD)/cleave spec/support/run.lua $(BUSTED_FLAGS) $(SPEC)

SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

check-sanitized:
	ASAN_OPTIONS=allocator_may_return_null=1 $(MAKE) check BUILD=$(BUILD)/sanitized \
	  CFLAGS='-O1 -g $(SANITIZERS) -DCLEAVE_FAULT_INJECTION'

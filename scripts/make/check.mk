# `make test` installs what the suite needs and runs it. The check targets install nothing.
# SPEC=spec/models picks a part of the suite.

SPEC ?= spec
KERNEL_CHECKS := $(patsubst spec/simd/%.c,$(BUILD)/checks/%,$(wildcard spec/simd/*_check.c))
SANITIZERS := -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all

.PHONY: test check check-sanitized check-neon check-avx512 check-gcc check-clang
.PHONY: suite-programs kernel-checks run-kernel-checks

test: packages-test
	@echo "Building cleave and the suite's programs"
	@$(MAKE) $(PARALLEL) --silent check

# A part of the suite may not need what is missing. The busted command itself would start Lua 5.1.
check: $(if $(filter spec,$(SPEC)),require-test) suite-programs
	@scripts/packages.sh require $(PACKAGES_test) || true
	MAKEFLAGS= $(BUILD)/cleave spec/support/run.lua $(BUSTED_FLAGS) $(SPEC)

suite-programs: all kernel-checks $(BUILD)/checks/two_states

kernel-checks: $(KERNEL_CHECKS)

$(KERNEL_CHECKS): $(BUILD)/checks/%: $(BUILD)/obj/spec/simd/%.o $(BASE_OBJECTS) $(SIMD_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lm

$(BUILD)/checks/two_states: $(BUILD)/obj/spec/ship/two_states.o
	@mkdir -p $(@D)
	$(LINK) -pthread -o $@ $^ $(HOST_LIBS)

# The leak checker can crash on its guess at the thread-local storage of a loaded module, so it does not guess.
check-sanitized:
	ASAN_OPTIONS=allocator_may_return_null=1:intercept_tls_get_addr=0 $(MAKE) $(PARALLEL) check BUILD=$(BUILD)/sanitized \
	  CFLAGS='-O1 -g $(SANITIZERS) -DCLEAVE_CHECKED -DCLEAVE_FAULT_INJECTION'

# The suite checks the kernels that this CPU runs. These two check the others.
check-neon: require-neon
	CLEAVE_ISA=neon $(MAKE) $(PARALLEL) run-kernel-checks BUILD=$(BUILD)/neon CFLAGS='-O2 -Werror' \
	  CC=aarch64-linux-gnu-gcc EMULATOR='qemu-aarch64 -L /usr/aarch64-linux-gnu'

check-avx512:
	CLEAVE_ISA=avx512 $(MAKE) $(PARALLEL) run-kernel-checks BUILD=$(BUILD)/avx512 EMULATE_AVX512=1

run-kernel-checks: $(KERNEL_CHECKS)
	@status=0; for program in $^; do \
	  printf '%s ' $$program; $(EMULATOR) $$program || status=1; \
	done; exit $$status

# Each builds everything with warnings as errors. clang's build also runs the specs that fork or use threads.
check-gcc:
	$(MAKE) $(PARALLEL) suite-programs BUILD=$(BUILD)/gcc CC=gcc CFLAGS='-O2 -Werror'

check-clang: require-clang
	$(MAKE) $(PARALLEL) check BUILD=$(BUILD)/clang CC=clang CFLAGS='-O2 -Werror' \
	  SPEC='spec/sweep spec/runtime spec/simd spec/models/contract_spec.lua'

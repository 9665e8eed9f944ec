# `make fuzz` runs each libFuzzer target in spec/fuzz under ASan and UBSan; `make fuzz-NAME` runs
# one. NAME.dict lists a target's tokens, and the folder NAME/ holds its seeds. A failing input is
# left in build/fuzz. Leaks are sought once, at exit: a search after each input would starve the
# targets that hold a Lua state.

FUZZ_SECONDS ?= 15
FUZZERS := $(basename $(notdir $(wildcard spec/fuzz/*.c)))
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all \
  -Wno-pass-failed

# No parser calls the vector kernels, and instrumenting them takes minutes.
ifdef FUZZING
$(SIMD_OBJECTS): override CFLAGS := -O1 -Wno-pass-failed
endif

.PHONY: fuzz $(FUZZERS:%=fuzz-%)

fuzz: $(FUZZERS:%=fuzz-%)

$(FUZZERS:%=fuzz-%): fuzz-%:
	$(MAKE) BUILD=$(BUILD)/fuzz FUZZING=1 CC=clang CFLAGS='$(FUZZ_CFLAGS)' $(BUILD)/fuzz/fuzzers/$*
	@mkdir -p $(BUILD)/fuzz/corpus/$*
	ASAN_OPTIONS=allocator_may_return_null=1 $(BUILD)/fuzz/fuzzers/$* -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	  -max_total_time=$(FUZZ_SECONDS) -timeout=10 -detect_leaks=0 -artifact_prefix=$(BUILD)/fuzz/$*- \
	  $(addprefix -dict=,$(wildcard spec/fuzz/$*.dict)) $(BUILD)/fuzz/corpus/$* $(wildcard spec/fuzz/$*/)

$(FUZZERS:%=$(BUILD)/fuzzers/%): $(BUILD)/fuzzers/%: $(BUILD)/obj/spec/fuzz/%.o $(BIND_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(HOST_LIBS) $(CORE_LIBS)

# `make check-threads` runs the threaded code under ThreadSanitizer, which fails on any data race.

.PHONY: check-threads

suite-programs: $(BUILD)/checks/pool

$(BUILD)/checks/pool: $(BUILD)/obj/spec/runtime/pool_check.o $(BASE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lm

# ThreadSanitizer needs certain addresses to be free, so setarch turns off their random choice.
check-threads:
	$(MAKE) $(PARALLEL) BUILD=$(BUILD)/threads CFLAGS='-O1 -g -fsanitize=thread -DCLEAVE_CHECKED' \
	  $(BUILD)/threads/cleave $(BUILD)/threads/checks/pool
	TSAN_OPTIONS=halt_on_error=1 setarch --addr-no-randomize $(BUILD)/threads/cleave \
	  spec/support/run.lua $(BUSTED_FLAGS) spec/runtime/threads_spec.lua

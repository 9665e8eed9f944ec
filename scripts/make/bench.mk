# `make bench` times cleave beside its peers, which it first installs outside the source tree.
# ONLY, RUNS and SCALE are explained in scripts/bench/settings.lua. `make bench-run` installs nothing.

PEERS ?= $(CACHE)/peers
CONDA_PEERS := scikit-learn pytorch-cpu pandas libsvm catboost lightgbm $(if $(filter x86_64,$(MACHINE)),scikit-learn-intelex)
HAS_FANN = $(shell $(PKG_CONFIG) --exists fann && echo yes)
TILE_OBJECTS := $(call objects,scripts/bench/tile/main.c) \
  $(ISAS:%=$(BUILD)/obj/scripts/bench/tile/kernels/peak.%.o)

.PHONY: bench bench-accuracy bench-peers bench-run

# Outside a git checkout the first release cannot be built, and is named as absent.
bench: bench-peers
	-@$(MAKE) --no-print-directory -s $(RELEASE_TREE)/build/cleave
	@$(MAKE) --no-print-directory bench-run

# The test error of cleave.auto beside that of boosted trees, on the public tables in CLEAVE_TEST_DATA.
bench-accuracy: all bench-peers
	@$(PEERS)/bin/python -c 'import catboost, lightgbm' 2>/dev/null || \
	  micromamba install -y -p $(PEERS) --override-channels -c conda-forge catboost lightgbm
	@LUA_PATH='scripts/?.lua;;' BUILD='$(BUILD)' PEERS='$(PEERS)' $(BUILD)/cleave scripts/bench/accuracy.lua

# Without micromamba the benchmark still runs, and names each peer that is absent.
bench-peers: packages-bench
	-test -x $(PEERS)/bin/python || \
	  micromamba create -y -p $(PEERS) --override-channels -c conda-forge $(CONDA_PEERS)

bench-run: all $(BUILD)/bench/tile $(if $(HAS_FANN),$(BUILD)/bench/fann)
	@LUA_PATH='scripts/?.lua;;' BUILD='$(BUILD)' PEERS='$(PEERS)' PEER_RELEASE='$(RELEASE_TREE)' \
	  $(BUILD)/cleave scripts/bench/main.lua

$(BUILD)/bench/tile: $(TILE_OBJECTS) $(CORE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ $(CORE_LIBS)

$(BUILD)/bench/fann: $(call objects,scripts/bench/peers/fann.c)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lfloatfann -lm

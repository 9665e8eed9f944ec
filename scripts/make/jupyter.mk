# The module behind the Jupyter kernel. `make` builds it where ZeroMQ and Nettle are installed.
# `make notebook` installs those and Jupyter, and opens a copy of the tutorial.

WIRE_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags libzmq nettle 2>/dev/null))
WIRE_LIBS := $(shell $(PKG_CONFIG) --libs libzmq nettle 2>/dev/null)
WIRE_OBJECTS := $(call objects,$(call sources,src/bind/jupyter))
WIRE_MODULE := $(if $(WIRE_LIBS),$(BUILD)/lib/cleave/wire.so)

.PHONY: notebook

all: $(WIRE_MODULE)

$(WIRE_OBJECTS): INCLUDES += $(WIRE_INCLUDES)

$(BUILD)/lib/cleave/wire.so: $(WIRE_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -o $@ $^ $(WIRE_LIBS)

# The copy is the user's to change, so it is never replaced. Only this machine can reach the server.
notebook: packages-notebook
	@$(MAKE) $(PARALLEL) --silent all
	$(BUILD)/cleave --install-kernel
	@mkdir -p $(BUILD)/notebooks && cp --no-clobber docs/tutorial.ipynb $(BUILD)/notebooks || true
	cd $(BUILD)/notebooks && jupyter-notebook --ip=127.0.0.1 \
	  $(if $(filter 0,$(shell id -u)),--allow-root) $(NOTEBOOK_FLAGS) tutorial.ipynb

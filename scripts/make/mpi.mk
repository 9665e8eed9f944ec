# The module that spreads sweeps over MPI ranks. `make` builds it where Open MPI is installed.

MPI_INCLUDES := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags ompi-c 2>/dev/null))
MPI_LIBS := $(shell $(PKG_CONFIG) --libs ompi-c 2>/dev/null)
MPI_OBJECTS := $(call objects,$(call sources,src/bind/mpi))
MPI_MODULE := $(if $(MPI_LIBS),$(BUILD)/lib/cleave/mpi.so)

all: $(MPI_MODULE)

$(MPI_OBJECTS): INCLUDES += $(MPI_INCLUDES)

# Its exit handler runs after Lua has closed its modules, hence nodelete.
$(BUILD)/lib/cleave/mpi.so: $(MPI_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete -o $@ $^ $(MPI_LIBS)

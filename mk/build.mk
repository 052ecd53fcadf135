# Each layer is one archive. A program lists its layers from the highest down, so a call from a lower layer into
# a higher one fails to link. docs/architecture.md describes the layers.
find_sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))
get_objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
get_archives = $(patsubst %,$(BUILD)/obj/lib%.a,$(1))
start_step = @printf '  %-5s %s\n' $(1) $@; mkdir -p $(@D)

COMMON_CFLAGS = -std=gnu23 -D_GNU_SOURCE -I. -Wall -Wextra -fPIC -fno-semantic-interposition $(LIBRARY_CFLAGS) $(CPPFLAGS)
LINK_ARGUMENTS = $(CFLAGS) $(LDFLAGS) -Wl,--as-needed -o $@ $(filter %.o,$^) $(filter %.a,$+)

COMMON_LAYERS := protocol storage credentials system model csv util
DRIVER_LAYERS := cli report analysis runner planning fabrics launchers importers $(COMMON_LAYERS)
FRAME_LAYERS := applib meter csv util
MPI_LAYERS := benchmarks dataframe applib worker meter
WORKER_LAYERS := $(MPI_LAYERS) $(COMMON_LAYERS)

applib_SOURCES := $(call find_sources,apps/lib/*)
dataframe_SOURCES := $(call find_sources,apps/dataframe/*)
benchmarks_SOURCES := $(filter-out apps/generate/% apps/dataframe/%,$(call find_sources,pingpong objects overlap apps/*))
get_layer_sources = $(foreach layer,$(1),$(or $($(layer)_SOURCES),$(filter-out %/main.c,$(call find_sources,harness/$(layer) harness/$(layer)/*))))
$(foreach layer,$(sort $(DRIVER_LAYERS) $(WORKER_LAYERS)), \
    $(eval $(call get_archives,$(layer)): $(call get_objects,$(call get_layer_sources,$(layer)))))

DRIVER_ARCHIVES := $(call get_archives,$(DRIVER_LAYERS))
COMMON_ARCHIVES := $(call get_archives,$(COMMON_LAYERS))
WORKER_ARCHIVES := $(call get_archives,$(WORKER_LAYERS))

# Code that runs inside the ranks is compiled with MPICC; the driver never is.
COMPILER = $(CC)
$(addprefix $(BUILD)/obj/,$(addsuffix /%.o,harness/worker harness/meter harness/probe pingpong objects overlap apps workers tests/mpi tests/cluster)): \
    private COMPILER = $(MPI_COMPILER) -fopenmp $(MPI_WARNINGS)
$(BUILD)/obj/apps/generate/%.o: private COMPILER = $(CC)

$(BUILD)/obj/%.o: %.c $(BUILD)/configuration
	$(call start_step,CC)
	@$(COMPILER) $(COMMON_CFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.a:
	$(call start_step,AR)
	@rm -f $@; $(AR) qcs $@ $^

# Programs that link no MPI.
MANUAL := $(BUILD)/obj/manual
$(MPIMETER): $(call get_objects,harness/cli/main.c) $(DRIVER_ARCHIVES)
$(MANUAL): $(call get_objects,$(call find_sources,harness/manual)) $(DRIVER_ARCHIVES)
$(LIBEXEC)/pin: $(call get_objects,$(call find_sources,harness/pin)) $(call get_archives,launchers) $(COMMON_ARCHIVES)
$(LIBEXEC)/lab: $(call get_objects,$(call find_sources,harness/emulator)) $(call get_archives,launchers) $(COMMON_ARCHIVES)
$(LIBEXEC)/generate: $(call get_objects,$(call find_sources,apps/generate)) $(COMMON_ARCHIVES)
$(MPIMETER) $(MANUAL) $(LIBEXEC)/pin $(LIBEXEC)/lab $(LIBEXEC)/generate:
	$(call start_step,LINK)
	@$(CC) $(LINK_ARGUMENTS) $(DRIVER_LIBS)

WORKER_NAMES := $(patsubst workers/%.c,%,$(call find_sources,workers))
WORKERS := $(addprefix $(LIBEXEC)/,$(WORKER_NAMES))
$(WORKERS): $(LIBEXEC)/%: $(call get_objects,workers/%.c harness/worker/main.c) $(WORKER_ARCHIVES)
	$(call start_step,LINK)
	@$(MPI_COMPILER) -fopenmp $(LINK_ARGUMENTS) $(WORKER_LIBS)

# Each worker describes itself once, here, so that the driver needs no MPI library to plan.
# EMULATOR runs the programs of a cross-build.
MANIFESTS := $(WORKERS:=.json) $(LIBEXEC)/generate.json
$(MANIFESTS): %.json: %
	@$(EMULATOR) $< describe > $@

# Exports only its own functions, so that none of ours replaces one of the user's program.
$(LIBEXEC)/libprobe.so: $(call get_objects,$(call find_sources,harness/probe)) $(call get_archives,worker meter) $(COMMON_ARCHIVES)
	$(call start_step,LINK)
	@$(MPI_COMPILER) -shared -Wl,--exclude-libs,ALL $(LINK_ARGUMENTS) $(WORKER_LIBS)

# Preloaded into programs of any MPI library, so it links none.
$(LIBEXEC)/libpreload.so: $(call get_objects,$(call find_sources,harness/preload)) $(COMMON_ARCHIVES)
	$(call start_step,LINK)
	@$(CC) -shared -Wl,--exclude-libs,ALL -Wl,--gc-sections $(LINK_ARGUMENTS) $(ICONV) -ldl -lm -pthread

# The driver links no MPI, so it reads the library's version and settings directory from this file.
$(LIBEXEC)/mpi.facts: $(BUILD)/configuration
	@mkdir -p $(@D)
	@major=$$(echo | $(MPI_COMPILER) -include mpi.h -E -dM -x c - | sed -n 's/^.define OMPI_MAJOR_VERSION //p'); \
	directory=$$([ -z "$$major" ] || $(dir $(MPIRUN))ompi_info --path sysconfdir --parsable | cut -d: -f3-); \
	printf '{"open_mpi": %d, "settings_directory": "%s"}\n' "$${major:-0}" "$$directory" > $@

all: $(MPIMETER) $(MANIFESTS) $(addprefix $(LIBEXEC)/,pin lab libprobe.so libpreload.so mpi.facts)

# The dataframe library. Raise FRAME_ABI when programs that link it must be rebuilt.
FRAME_ABI := 1
FRAME_LIBRARY := $(BUILD)/lib/libmpimeter-frame.so
$(FRAME_LIBRARY).$(FRAME_ABI): $(call get_objects,$(dataframe_SOURCES)) $(call get_archives,$(FRAME_LAYERS)) apps/dataframe/mpimeter-frame.map
	$(call start_step,LINK)
	@$(MPI_COMPILER) -fopenmp -shared -Wl,-z,defs,-soname,$(@F) -Wl,--version-script=$(filter %.map,$^) $(LINK_ARGUMENTS) $(FRAME_LIBS)

$(FRAME_LIBRARY): $(FRAME_LIBRARY).$(FRAME_ABI)
	@ln -sf $(<F) $@

$(BUILD)/lib/pkgconfig/mpimeter-frame.pc: apps/dataframe/mpimeter-frame.pc.in harness/version.h
	@mkdir -p $(@D); sed 's/@VERSION@/$(VERSION)/' $< > $@

all: $(FRAME_LIBRARY) $(BUILD)/lib/pkgconfig/mpimeter-frame.pc

# With SimGrid, the workers are built a second time, as libraries that smpimain loads once for each rank.
ifneq ($(SIMGRID),)
SMPI_LIBS := $(wordlist 2,99,$(shell $(SMPICC) -show))
get_simulated_objects = $(patsubst %.c,$(BUILD)/obj/simulated/%.o,$(1))
SIMULATED_WORKERS := $(addprefix $(LIBEXEC)/simulated/,$(WORKER_NAMES))

# Simulated ranks share one thread, so OpenMP's regions run inline.
$(BUILD)/obj/simulated/%.o: %.c $(BUILD)/configuration
	$(call start_step,SMPI)
	@$(CC) $(SMPI_CFLAGS) $(COMMON_CFLAGS) $(CFLAGS) -DSIMULATED=1 -DSMPI_NO_OVERRIDE_MALLOC -Wno-unknown-pragmas -MMD -MP -c $< -o $@

$(BUILD)/obj/libsimulated.a: $(call get_simulated_objects,$(call get_layer_sources,$(MPI_LAYERS)))

$(SIMULATED_WORKERS): $(LIBEXEC)/simulated/%: $(call get_simulated_objects,workers/%.c harness/worker/main.c) \
    $(BUILD)/obj/libsimulated.a $(COMMON_ARCHIVES)
	$(call start_step,LINK)
	@$(CC) -Wl,-Bsymbolic,-z,now,--strip-debug $(LINK_ARGUMENTS) $(SMPI_LIBS) $(WORKER_LIBS)

all: $(SIMULATED_WORKERS)
endif

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

# Finds the compiler, the MPI library and the other libraries.

ifeq ($(origin CC),default)
CC := $(or $(shell scripts/find-compiler cc gcc-16 clang-22),cc)
endif
# The wrappers of Open MPI, MPICH and Intel MPI call the compiler that these variables name.
WRAPPER_VARIABLES := $(if $(filter $(notdir $(MPICC)),$(notdir $(CC))),,OMPI_CC MPICH_CC I_MPI_CC)
WRAPPER_ENVIRONMENT := $(foreach name,$(WRAPPER_VARIABLES),$(name)='$(or $($(name)),$(CC))')
MPI_COMPILER := $(WRAPPER_ENVIRONMENT) $(MPICC)
check_compiler = @$(2) >/dev/null || { echo "$(1)=$($(1)) is too old: mpimeter is written in C23 and needs GCC 16 or clang 22." \
    "Name one with CC=PATH; see docs/installing.md." >&2; exit 2; }

# Ranks must be started by the launcher of the library that they link.
MPIRUN ?= $(shell command -v $(firstword $(MPICC)) | sed 's|mpicc\([^/]*\)$$|mpirun\1|p;d')
MPIRUN := $(MPIRUN)

# gcc takes MPICH's MPI_STATUSES_IGNORE for an empty array.
MPI_WARNINGS := $(shell echo 'MPICH_NAME __clang__' | $(MPI_COMPILER) -include mpi.h -E -P -x c - 2>/dev/null | \
    grep -qx '[0-9]* __clang__' && echo -Wno-stringop-overflow)

find_package = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo $(1))
get_link_flags = $(call add_run_paths,$(shell $(PKG_CONFIG) --libs $(1) 2>/dev/null))
# Ranks on other hosts start without the user's modules, so programs record each library's directory.
RUN_PATH := -Wl,-rpath,
add_run_paths = $(1) $(patsubst -L%,$(RUN_PATH)%,$(filter-out -L/usr/lib%,$(filter -L%,$(1))))

# An optional library is used if it is found. WITH_NAME=0 leaves it out, and WITH_NAME=1 requires it.
# Sources that need one test its HAVE_ macro.
OPTIONAL_LIBRARIES := MSGPACK OPENBLAS STEMMER SIMGRID
apply_switch = $(if $(filter 0,$(WITH_$(1))),,$(2))
MSGPACK := $(call apply_switch,MSGPACK,$(firstword $(call find_package,msgpack-c) $(call find_package,msgpack)))
OPENBLAS := $(call apply_switch,OPENBLAS,$(call find_package,openblas))
# libstemmer has no pkg-config file.
STEMMER := $(call apply_switch,STEMMER,$(shell $(CC) $(CPPFLAGS) -include libstemmer.h -E -x c /dev/null >/dev/null 2>&1 && echo -lstemmer))
SMPICC ?= $(shell command -v smpicc)
SMPICC := $(SMPICC)
# smpicc hard-codes the compiler that built SimGrid, so only its flags are used. A compiler with a sysroot of its
# own, such as conda's, cannot use the system's SimGrid.
SMPI_CFLAGS := $(if $(SMPICC),$(filter-out -c,$(wordlist 2,99,$(shell $(SMPICC) -show -c 2>/dev/null))))
SMPI_COMPILES := $(if $(SMPICC),$(shell $(CC) $(SMPI_CFLAGS) -D_GNU_SOURCE -fsyntax-only -x c /dev/null 2>/dev/null && echo yes))
# The path of smpimain. smpirun, which wraps it, is a shell script that splits arguments at blanks.
SIMGRID := $(call apply_switch,SIMGRID,$(if $(SMPI_COMPILES),$(firstword $(shell sed -n 's|.*"\(/[^"]*/smpimain\)".*|\1|p' $(dir $(SMPICC))smpirun))))
$(foreach name,$(OPTIONAL_LIBRARIES),$(if $(filter-out 0 1,$(WITH_$(name))),$(error WITH_$(name) must be 0 or 1, not '$(WITH_$(name))')))
MISSING_LIBRARIES := $(strip $(foreach name,$(OPTIONAL_LIBRARIES),$(if $(filter 1,$(WITH_$(name))),$(if $($(name)),,WITH_$(name)=1))))

REQUIRED_PACKAGES := jansson gsl hwloc libxxhash libutf8proc libsodium
LIBRARY_CFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(REQUIRED_PACKAGES) $(MSGPACK) $(OPENBLAS) 2>/dev/null)) \
    $(foreach name,MSGPACK OPENBLAS STEMMER,-DHAVE_$(name)=$(if $($(name)),1,0)) \
    -DBUILT_MPIRUN='"$(MPIRUN)"' -DSMPIMAIN='"$(SIMGRID)"'
# Where GNU libiconv's header hides the C library's, as under conda, its functions have other names.
ICONV := $(shell $(CC) $(LIBRARY_CFLAGS) $(CPPFLAGS) -include iconv.h -E -x c /dev/null 2>/dev/null | grep -q libiconv_open && echo -liconv)
DRIVER_LIBS := $(call get_link_flags,$(REQUIRED_PACKAGES)) $(ICONV) -lm -pthread
FRAME_LIBS := $(call get_link_flags,libxxhash libutf8proc $(OPENBLAS)) $(ICONV) -lm -pthread
WORKER_LIBS := $(call get_link_flags,jansson hwloc $(MSGPACK)) $(STEMMER) $(FRAME_LIBS)

# The system's MPI goes with the system's Python, which need not be the first on PATH.
MPI_DIRECTORY := $(filter-out /usr/bin/ /bin/,$(dir $(shell command -v $(firstword $(MPICC)))))
PYTHON ?= $(firstword $(if $(MPI_DIRECTORY),$(wildcard $(MPI_DIRECTORY)python3) \
    $(shell python3 -c 'import pytest' 2>/dev/null && echo python3)) /usr/bin/python3)
PACKAGES = CC='$(CC)' MPICC='$(MPICC)' PKG_CONFIG='$(PKG_CONFIG)' PYTHON='$(PYTHON)' scripts/packages

# Changes when the compilers, flags or libraries do, which rebuilds everything.
CONFIGURATION = $(CC) $(MPI_COMPILER) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $(LIBRARY_CFLAGS)
$(BUILD)/configuration: FORCE
	@$(PKG_CONFIG) --exists $(REQUIRED_PACKAGES) && command -v $(firstword $(MPICC)) >/dev/null || \
	    { $(PACKAGES) check build; exit 2; }
	$(call check_compiler,CC,scripts/find-compiler '$(CC)')
	$(call check_compiler,MPICC,$(WRAPPER_ENVIRONMENT) scripts/find-compiler '$(MPICC)')
	$(if $(MISSING_LIBRARIES),@echo "$(MISSING_LIBRARIES): the library was not found; see docs/installing.md" >&2; exit 2)
	@mkdir -p $(@D); echo '$(subst ','\'',$(CONFIGURATION))' > $@.new; cmp -s $@.new $@ && rm $@.new || mv $@.new $@

.PHONY: FORCE

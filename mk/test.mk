# Tests, linters and fuzzers. tests/unit runs without MPI, tests/mpi at 1, 2 and 3 ranks, and tests/cli through
# the command line. `make test` installs packages first; `make check` needs no network.
.PHONY: test check check-unit check-cli check-huge test-programs sanitize sanitize-programs lint format

CMOCKA_LIBS = $(call get_link_flags,cmocka)
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
$(BUILD)/obj/tests/%.o: private COMMON_CFLAGS += $(shell $(PKG_CONFIG) --cflags cmocka) -Wno-deprecated-declarations

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
MPI_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/mpi/test_*.c))

$(BUILD)/tests/unit/test_load: $(call get_objects,harness/worker/load.c)
$(BUILD)/tests/unit/test_sampler: $(call get_objects,harness/worker/sampler.c)
$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(DRIVER_ARCHIVES)
	$(call start_step,LINK)
	@$(CC) $(LINK_ARGUMENTS) $(DRIVER_LIBS) $(CMOCKA_LIBS)

$(BUILD)/tests/mpi/test_micro: $(BUILD)/obj/workers/micro.o
$(MPI_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(WORKER_ARCHIVES)
	$(call start_step,LINK)
	@$(MPI_COMPILER) -fopenmp $(LINK_ARGUMENTS) $(WORKER_LIBS) $(CMOCKA_LIBS)

test-programs: $(UNIT_TESTS) $(MPI_TESTS)

test:
	@$(PACKAGES) install build test
	@$(MAKE) --no-print-directory -j$(JOBS) all test-programs
	@$(MAKE) --no-print-directory check

check: check-unit check-cli

check-unit: test-programs
	@MPIRUN='$(MPIRUN)' tests/support/run-programs $(UNIT_TESTS) $(MPI_TESTS)

# Most tests wait for launches, so two run at a time where pytest-xdist is installed; those marked `serial` run
# afterwards, alone. PYTEST holds arguments for a single serial pass instead.
RUN_PYTEST = MPIMETER_BUILD=$(abspath $(BUILD)) MPICC='$(MPICC)' $(PYTHON) -B -m pytest -q
HAS_XDIST = $(shell $(PYTHON) -c 'import xdist' 2>/dev/null && echo yes)
check-cli: all test-programs
	$(if $(PYTEST),$(RUN_PYTEST) $(PYTEST),$(RUN_PYTEST) $(if $(HAS_XDIST),-n 2) -m 'not serial')
	$(if $(PYTEST),,$(RUN_PYTEST) -m serial)

# Inputs that are too large for `make test`.
check-huge: $(BUILD)/tests/mpi/test_exchange
	mpirun --allow-run-as-root --oversubscribe -n 2 $< huge
	MPIMETER_HUGE=1 $(MAKE) --no-print-directory check-cli PYTEST='-k without_a_space'

# `make check` under ASan and UBSan. ASan must be the first library of a process, so the libraries that other
# programs load (users' programs, Python and SimGrid) are copied from the normal build. The C workers and the C
# tests link the same code, sanitized, apart from harness/preload and harness/probe.
SANITIZE_BUILD := $(BUILD)/sanitize
UNSANITIZED_FILES := $(LIBEXEC)/libpreload.so $(LIBEXEC)/libprobe.so $(FRAME_LIBRARY).$(FRAME_ABI) $(SIMULATED_WORKERS)
SANITIZE_MAKE = $(MAKE) --no-print-directory BUILD=$(SANITIZE_BUILD) SANITIZED=1 \
    CFLAGS='-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all' \
    $(patsubst $(BUILD)/%,--assume-old=$(SANITIZE_BUILD)/%,$(UNSANITIZED_FILES))
ifdef SANITIZED
$(WORKERS): $(call get_objects,tests/support/disable_leak_check.c)
endif

sanitize-programs:
	@$(MAKE) --no-print-directory -j$(JOBS) $(UNSANITIZED_FILES)
	@mkdir -p $(SANITIZE_BUILD) && cd $(BUILD) && cp --parents $(UNSANITIZED_FILES:$(BUILD)/%=%) sanitize/
	@$(SANITIZE_MAKE) -j$(JOBS) all test-programs

sanitize: sanitize-programs
	@$(SANITIZE_MAKE) check

# FILES restricts the linters to some files.
FILES ?= $(shell git ls-files --cached --others --exclude-standard)
C_FILES = $(wildcard $(filter %.c %.h,$(FILES)))
PYTHON_FILES = $(wildcard $(filter %.py,$(FILES)))
SHELL_FILES = $(shell grep -lsE '^.!/bin/(ba)?sh' /dev/null $(filter-out %.md %.py,$(FILES)))
TYPED_FILES = $(filter-out tests/%,$(PYTHON_FILES))
MPI_INCLUDES = $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(MPICC) -show)))

format:
	clang-format-22 -i $(C_FILES)

# The dataframe example includes the header as users do.
lint:
	@$(PYTHON) -B scripts/check_layers.py
	$(if $(C_FILES),@clang-format-22 --dry-run -Werror $(C_FILES))
	$(if $(PYTHON_FILES),@$(PYTHON) -m flake8 $(PYTHON_FILES))
	$(if $(TYPED_FILES),@MYPYPATH=harness/worker $(PYTHON) -m mypy --cache-dir $(BUILD)/mypy $(TYPED_FILES))
	$(if $(SHELL_FILES),@shellcheck $(SHELL_FILES))
	@echo $(filter %.c,$(C_FILES)) | xargs -r -n 1 | xargs -r -P $(JOBS) -I FILE \
	    clang-tidy-22 --quiet FILE -- $(COMMON_CFLAGS) -Iapps/dataframe $(MPI_INCLUDES) -fopenmp -fno-caret-diagnostics

# `make fuzz` runs each target of tests/fuzz under libFuzzer, ASan and UBSan; `make fuzz-csv` runs one. Corpora
# grow in $(FUZZ)/corpus, and a failing input is saved in $(FUZZ). The tests replay the seeds.
FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang-22
FUZZ := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SUPPORT := tests/fuzz/scratch.c tests/fuzz/outputs.c $(wildcard apps/lib/text/tokenizer*.c) apps/lib/text/characters.c
FUZZ_CFLAGS := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_RUNS := $(addprefix fuzz-,$(FUZZ_NAMES))
.PHONY: fuzz fuzzers $(FUZZ_RUNS)

# The programs are one directory below $(BUILD), as the driver is, and so find its suites and plots.
test-programs: $(addprefix $(FUZZ)/replay-,$(FUZZ_NAMES))
$(FUZZ)/replay-%: $(call get_objects,tests/fuzz/fuzz_%.c tests/fuzz/replay.c $(FUZZ_SUPPORT)) $(DRIVER_ARCHIVES)
	$(call start_step,LINK)
	@$(CC) $(LINK_ARGUMENTS) $(DRIVER_LIBS)

get_instrumented_objects = $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(1))
$(BUILD)/obj/fuzz/%.o: %.c $(BUILD)/configuration
	$(call start_step,CC)
	@$(FUZZ_CC) $(COMMON_CFLAGS) $(FUZZ_CFLAGS) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(BUILD)/obj/libfuzzed.a: $(call get_instrumented_objects,$(FUZZ_SUPPORT) $(call get_layer_sources,$(filter-out cli,$(DRIVER_LAYERS))))

fuzzers: $(addprefix $(FUZZ)/fuzz-,$(FUZZ_NAMES))
$(FUZZ)/fuzz-%: $(call get_instrumented_objects,tests/fuzz/fuzz_%.c) $(BUILD)/obj/libfuzzed.a
	$(call start_step,LINK)
	@$(FUZZ_CC) $(FUZZ_CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(DRIVER_LIBS)

$(FUZZ)/corpus: tests/fuzz/seeds.py
	$(PYTHON) -B $< $@ && touch $@

fuzz: $(FUZZ_RUNS)
$(FUZZ_RUNS): fuzz-%: $(FUZZ)/fuzz-% $(FUZZ)/corpus all
	cd $(FUZZ) && ./fuzz-$* corpus/$* -max_total_time=$(FUZZ_SECONDS) -timeout=20 -close_fd_mask=3 \
	    -artifact_prefix=$*- -print_final_stats=1

# Tests between two QEMU guests with ssh, soft-RoCE and NFS.
.PHONY: test-cluster cluster-image

CLUSTER_IMAGE := $(BUILD)/cluster
REWRITE_CSV := $(BUILD)/tests/cluster/rewrite_csv

test-cluster: cluster-image
	@$(MAKE) --no-print-directory -j$(JOBS) all $(REWRITE_CSV)
	@MPIMETER_BUILD=$(abspath $(BUILD)) $(PYTHON) -B tests/cluster/checks.py $(PYTEST)

cluster-image:
	@$(PACKAGES) install build test cluster
	@$(MAKE) --no-print-directory $(CLUSTER_IMAGE)/complete

# Unpacked, not installed, so that this machine gets neither a kernel nor an NFS server.
$(CLUSTER_IMAGE)/complete:
	@rm -rf $(@D)
	@scripts/unpack-packages $(@D) linux-image-amd64 nfs-kernel-server nfs-common rpcbind
	@PATH=$$PATH:/usr/sbin:/sbin; depmod -b $(@D) $$(ls $(@D)/lib/modules)
	@touch $@

$(REWRITE_CSV): $(BUILD)/obj/tests/cluster/rewrite_csv.o $(WORKER_ARCHIVES)
	$(call start_step,LINK)
	@$(MPI_COMPILER) -fopenmp $(LINK_ARGUMENTS) $(WORKER_LIBS)

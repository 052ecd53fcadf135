# The data files and manuals of the build tree, and its installation.
.PHONY: install uninstall dist

# $(call copy_files,FILES,DIRECTORY) copies files into the build tree.
define copy_file
all: $(2)/$(notdir $(1))
$(2)/$(notdir $(1)): $(1)
	@mkdir -p $$(@D); cp $$< $$@
endef
copy_files = $(foreach file,$(wildcard $(1)),$(eval $(call copy_file,$(file),$(2))))

PYTHON_VARIANT_DIRECTORIES := harness/worker pingpong objects overlap apps/*
PYTHON_MANIFESTS := $(wildcard $(addsuffix /*.json,$(PYTHON_VARIANT_DIRECTORIES)))
DOCS := $(BUILD)/share/doc/mpimeter
$(call copy_files,$(addsuffix /*.py,$(PYTHON_VARIANT_DIRECTORIES)) $(PYTHON_MANIFESTS) apps/dedup/english_stopwords.*,$(LIBEXEC))
$(call copy_files,harness/suites/*.suite,$(SHARE)/suites)
$(call copy_files,harness/platforms/*.xml,$(SHARE)/platforms)
$(call copy_files,plots/*.gp,$(SHARE)/plots)
$(call copy_files,results/published/*.json,$(SHARE)/published)
$(call copy_files,apps/dataframe/mpimeter_frame.h,$(BUILD)/include)
$(call copy_files,README.md CHANGELOG.md,$(DOCS))
$(call copy_files,docs/*.md,$(DOCS)/docs)
$(call copy_files,plots/*.svg,$(DOCS)/plots)

# A study's published times become a run, so that the same analysis serves them and ours.
$(SHARE)/published/pandas-thesis/run.jsonl: $(wildcard results/published/pandas-thesis-*.csv) $(MPIMETER) $(MANIFESTS)
	@rm -rf $(@D); $(EMULATOR) $(MPIMETER) import $(filter %.csv,$^) --source published --fabric crill --out $(@D) >$(BUILD)/obj/import.log 2>&1 || \
	    { cat $(BUILD)/obj/import.log >&2; exit 1; }

MANUAL_INPUTS := $(MANUAL) $(MANIFESTS) $(addprefix $(LIBEXEC)/,$(notdir $(PYTHON_MANIFESTS))) \
    $(patsubst harness/%,$(SHARE)/%,$(wildcard harness/suites/*.suite harness/platforms/*.xml))
$(BUILD)/share/man/man1/mpimeter.1: $(MANUAL_INPUTS)
	@mkdir -p $(@D); $(EMULATOR) $< man > $@
$(BUILD)/share/bash-completion/completions/mpimeter: $(MANUAL_INPUTS) harness/manual/completion.bash
	@mkdir -p $(@D); $(EMULATOR) $< bash > $@ && cat harness/manual/completion.bash >> $@

all: $(SHARE)/published/pandas-thesis/run.jsonl $(BUILD)/share/man/man1/mpimeter.1 \
    $(BUILD)/share/bash-completion/completions/mpimeter

list_built_files = cd $(BUILD) && find bin include lib libexec share ! -type d ! -name '*.pyc' 2>/dev/null
# The shell, not make, expands a leading ~ in PREFIX, and only outside quotes.
INSTALL_DIRECTORY = $(DESTDIR)$(abspath $(patsubst ~/%,$(HOME)/%,$(PREFIX)))

# tar replaces a program that is running, keeps links, and does not change the modes of existing directories.
install: all
	mkdir -p '$(INSTALL_DIRECTORY)'
	@($(list_built_files)) | tar -C $(BUILD) --mode=u=rwX,go=rX -cf - -T - | (umask 022; tar -C '$(INSTALL_DIRECTORY)' --no-same-owner -xf -)
	@echo "Installed $(INSTALL_DIRECTORY)/bin/mpimeter"

uninstall: all
	@($(list_built_files)) | (cd '$(INSTALL_DIRECTORY)' && xargs rm -f)
	rm -rf $(foreach directory,libexec share share/doc,'$(INSTALL_DIRECTORY)/$(directory)/mpimeter')

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=mpimeter-$(VERSION)/ -o $(BUILD)/mpimeter-$(VERSION).tar.gz HEAD

# `make bench`, and the measurements behind the figures in docs/.
.PHONY: bench measure reference figures rivals compare-peer line-rate links-trials kills validate-simulator \
    measure-scaling gate-rates gate-synthetic gate-live gate-history

bench:
	@$(PACKAGES) install build bench
	@$(MAKE) --no-print-directory -j$(JOBS) all
	@$(MAKE) --no-print-directory measure

RUN := results/$(shell date +%Y-%m-%d-%H%M%S)
# An incomplete run still gets its report.
measure: all
	@$(MPIMETER) run tour --out $(RUN); status=$$?; \
	    [ ! -d $(RUN) ] || $(MPIMETER) report $(RUN) --out $(RUN)/report || status=$$?; exit $$status

# The run and the figure that are kept in git. A run records its paths, so this one is made in a neutral directory.
reference: all
	@directory=$$(mktemp -d /var/tmp/mpimeter-XXXX) && trap 'rm -rf $$directory' EXIT && \
	    $(MAKE) --no-print-directory install PREFIX=$$directory >/dev/null && \
	    (cd $$directory && bin/mpimeter run tour --out reference) && \
	    rm -rf results/reference && mv $$directory/reference results/

figures: all
	@rm -rf $(BUILD)/figures; $(MPIMETER) report results/reference --out $(BUILD)/figures
	cp $(BUILD)/figures/figures/pingpong-c-bandwidth.svg plots/bandwidth.svg

# Times every job beside the fastest peer that RIVAL_PYTHON has. RIVALS selects jobs and sizes: docs/speed.md.
rivals: all
	@MPIMETER_BUILD=$(abspath $(BUILD)) PYTHONPATH=$(CURDIR)/scripts:$(CURDIR)/tests/support \
	    $(PYTHON) -B scripts/peers/compare.py $(RIVALS)

# make compare-peer PEER=path/to/osu_latency FABRIC=tcp
FABRIC ?= shm
compare-peer: all
	$(if $(PEER),,$(error name your own build of the peer, as in PEER=path/to/osu_latency))
	$(PYTHON) -B scripts/compare_peer.py '$(PEER)' --fabric '$(FABRIC)' --sweep --mpimeter $(MPIMETER) \
	    --out "$$(mktemp -d $(BUILD)/peer-XXXXXX)"

line-rate: all
	@scripts/line-rate $(MPIMETER)

links-trials: all
	$(PYTHON) -B scripts/links_trials.py --mpimeter $(MPIMETER)

KILLS ?= 200
kills: all
	$(PYTHON) scripts/kill_runs.py $(MPIMETER) $(KILLS)

validate-simulator: all
	$(PYTHON) scripts/validate_simulator.py $(MPIMETER) $(RUN) 1gbit
	$(PYTHON) scripts/validate_simulator.py $(MPIMETER) $(RUN) 200mbit

# The speed-ups of docs/simulation.md. A launch of 256 ranks takes about 20 s.
SCALING = $(MPIMETER) run --variant tuned --fabric sim:crill-ib --ranks 1,256 --launches 3
measure-scaling: all
	rm -rf $(BUILD)/zipf-50mb
	$(MPIMETER) generate zipf --size 50000000 --out $(BUILD)/zipf-50mb
	$(SCALING) trigrams --input $(BUILD)/zipf-50mb --out $(RUN)/trigrams
	$(SCALING) dedup --input books --out $(RUN)/dedup-books
	$(SCALING) dedup --input articles --out $(RUN)/dedup-articles

# The measurements of docs/regression-gate.md. RECORDING may name a run or a timings CSV of an unchanged machine.

GATE_SCRATCH = $(BUILD)/gate
RECORDING ?= $(GATE_SCRATCH)/recording

$(GATE_SCRATCH)/recording: | all
	rm -rf $@.partial
	$(MPIMETER) run pingpong --fabric shm,tcp --sizes 1:1M --launches 100 --out $@.partial >/dev/null
	mv $@.partial $@

gate-rates: all $(RECORDING)
	$(PYTHON) -B scripts/gate_rates.py --program $(MPIMETER) $(RECORDING)
	$(PYTHON) -B scripts/gate_rates.py --program $(MPIMETER) --runs 3 $(RECORDING)

gate-synthetic: all
	$(PYTHON) -B scripts/gate_synthetic.py --program $(MPIMETER)

gate-live: all
	rm -rf $(GATE_SCRATCH)/live
	$(PYTHON) -B scripts/gate_live.py --program $(MPIMETER) $(GATE_SCRATCH)/live

gate-history: all
	rm -rf $(GATE_SCRATCH)/night $(GATE_SCRATCH)/year
	$(MPIMETER) run --out $(GATE_SCRATCH)/night >/dev/null
	$(PYTHON) -B scripts/gate_history.py --program $(MPIMETER) $(GATE_SCRATCH)/night $(GATE_SCRATCH)/year

# `make` builds, and installs nothing. `make bench` and `make test` first install the packages that they lack.
# $(BUILD) is laid out like an installation, so the program finds its files the same way in both.
MPICC ?= mpicc
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
# conda's pkg-config would search for every library there.
unexport PREFIX
PKG_CONFIG ?= pkg-config
BUILD ?= build
JOBS ?= $(shell nproc)

LIBEXEC := $(BUILD)/libexec/mpimeter
SHARE := $(BUILD)/share/mpimeter
MPIMETER := $(BUILD)/bin/mpimeter
VERSION := $(shell sed -n 's/.*MPIMETER_VERSION "\(.*\)"/\1/p' harness/version.h)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean

include mk/configure.mk
include mk/build.mk
include mk/install.mk
include mk/test.mk
include mk/benchmarks.mk

clean:
	rm -rf $(BUILD)

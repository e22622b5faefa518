# A thin front over CMakePresets.json. Each target first installs what it needs; `make help` lists them.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
PYTHON ?= python3
PAPILIO_SYCL_ROOT ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/papilio/dpcpp-2025.3.2

ifneq ($(filter-out sycl,$(WITH)),)
$(error WITH is '$(WITH)'; use WITH=sycl, or leave it out)
endif

# Paths reach the commands as variables of the environment, so that any character in them stays text.
# Not every shell expands the ~ of PREFIX=~/.local.
expand_home = $(if $(filter ~/%,$(firstword $(1))),$(HOME)$(subst ^~,,^$(1)),$(1))
export papilio_prefix := $(call expand_home,$(PREFIX))
export papilio_sycl := $(if $(WITH),$(call expand_home,$(PAPILIO_SYCL_ROOT)))
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

venv := build/venv/bin
configure = cmake --preset $(1) --log-level=NOTICE -DPAPILIO_SYCL_ROOT="$$papilio_sycl" $(CMAKE_ARGS)
with_python := -DPython_EXECUTABLE="$$PWD/$(venv)/python"

.NOTPARALLEL:
.PHONY: build demo test test-all lint bench install clean help sycl-compiler

build: sycl-compiler ## Build the library and the papilio command in build/release
	@scripts/install-packages build
	$(call configure,release)
	cmake --build --preset release

demo: build ## Run fast and exact convolutions and an NTT on samples
	@scripts/demo build/release/bin/papilio build/demo

test: sycl-compiler ## Run the C++, C, command-line and Python tests
	@scripts/install-packages build python test
	@$(PYTHON) scripts/make_venv.py build/venv test
	$(call configure,test) $(with_python)
	cmake --build --preset test
	PAPILIO_TEST_REQUIRE="$(WITH),$$PAPILIO_TEST_REQUIRE" scripts/run-tests build/test $(venv)/python

test-all: test ## The same, and then every kind of package
	@scripts/install-packages package
	tests/package/run all

lint: sycl-compiler ## Check format, includes, clang-tidy, ruff, mypy and shellcheck
	@scripts/install-packages build python test bench lint
	@$(PYTHON) scripts/make_venv.py build/venv test lint
	$(call configure,lint) $(with_python)
	cmake --build --preset lint
	@scripts/lint build/lint $(venv) $(FILES)

bench: sycl-compiler ## Build and run the benchmarks
	@scripts/install-packages build python bench
	@$(PYTHON) scripts/make_venv.py build/venv test
	$(call configure,bench) $(with_python)
	cmake --build --preset bench
	cmake --build --preset bench --target bench

install: build ## Install under PREFIX (/usr/local)
	cmake --install build/release --prefix "$$papilio_prefix"

clean: ## Remove the build folder
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12
	@echo 'WITH=sycl adds the SYCL plug-in to any of them. See docs/install.md.'

sycl-compiler:
	@$(if $(WITH),scripts/install-sycl "$$papilio_sycl",:)

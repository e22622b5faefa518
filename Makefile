# A thin front over CMakePresets.json. Each target first installs what it needs; `make help` lists them.
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
PYTHON ?= python3
SYCL_TARGETS ?= cpu,intel
PAPILIO_SYCL_ROOT ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/papilio/dpcpp-2025.3.2

comma := ,
extras := $(subst $(comma), ,$(WITH))
ifneq ($(filter-out sycl mpi,$(extras)),)
$(error WITH is '$(WITH)'; use WITH=sycl, WITH=mpi or WITH=sycl,mpi, or leave it out)
endif
with_sycl := $(filter sycl,$(extras))
with_mpi := $(filter mpi,$(extras))

# Paths reach the commands as variables of the environment, so that any character in them stays text.
# Not every shell expands the ~ of PREFIX=~/.local.
expand_home = $(if $(filter ~/%,$(firstword $(1))),$(HOME)$(subst ^~,,^$(1)),$(1))
export papilio_prefix := $(call expand_home,$(PREFIX))
export papilio_sycl := $(if $(with_sycl),$(call expand_home,$(PAPILIO_SYCL_ROOT)))
export papilio_sycl_targets := $(SYCL_TARGETS)
export CMAKE_BUILD_PARALLEL_LEVEL := $(JOBS)

venv := build/venv/bin
configure = cmake --preset $(1) --log-level=NOTICE -DPAPILIO_SYCL_ROOT="$$papilio_sycl" \
  -DPAPILIO_SYCL_TARGETS="$$papilio_sycl_targets" $(2) $(CMAKE_ARGS)
with_python := -DPython_EXECUTABLE="$$PWD/$(venv)/python"

define test_preset
cmake --preset $(1) --log-level=NOTICE $(CMAKE_ARGS)
cmake --build --preset $(1)
ctest --preset $(1) --parallel $(JOBS)
endef

.NOTPARALLEL:
.PHONY: build demo test test-all test-asan test-tsan test-no-avx test-neon lint bench install clean help test-build sycl-compiler

build: sycl-compiler ## Build the library and the papilio command in build/release
	@scripts/install-packages build $(with_mpi)
	$(call configure,release,-DPAPILIO_MPI=$(if $(with_mpi),ON,OFF))
	cmake --build --preset release

demo: build ## Run convolutions and an NTT on samples
	@scripts/demo build/release/bin/papilio build/demo

test: test-build ## Run the C++, C, MPI, command-line and Python tests
	PAPILIO_TEST_REQUIRE="$(with_sycl),$$PAPILIO_TEST_REQUIRE" scripts/run-tests build/test $(venv)/python

test-all: test test-asan test-tsan test-no-avx test-neon ## The same, the four below, and every kind of package
	@scripts/install-packages package
	tests/package/run all

test-asan: ## Run the CPU's tests by Clang, under ASan and UBSan
	@scripts/install-packages build test sanitize
	$(call test_preset,asan)

test-tsan: ## Run the tests of threads under ThreadSanitizer
	@scripts/install-packages build test sanitize
	$(call test_preset,tsan)

test-no-avx: test-build ## Run the command and a sample of the suite under qemu, on an x86 processor without AVX
	@scripts/install-packages qemu
	scripts/run-without-avx build/test

test-neon: export PAPILIO_TEST_SAMPLE ?= 100
test-neon: ## Cross-build for 64-bit Arm, and run a sample of the suite under qemu
	@scripts/install-packages build qemu arm64
	@scripts/install-arm64 build/arm64-root
	$(call test_preset,neon)

lint: sycl-compiler ## Check format, includes, clang-tidy, ruff, mypy and shellcheck
	@scripts/install-packages build python test bench lint mpi
	@$(PYTHON) scripts/make_venv.py build/venv test lint
	$(call configure,lint) $(with_python)
	cmake --build --preset lint
	@scripts/lint build/lint $(venv) $(FILES)

bench: sycl-compiler ## Build and run the benchmarks
	@scripts/install-packages build python bench mpi
	@$(PYTHON) scripts/make_venv.py build/venv bench
	$(call configure,bench) $(with_python)
	cmake --build --preset bench
	cmake --build --preset bench --target bench

install: build ## Install under PREFIX (/usr/local)
	cmake --install build/release --prefix "$$papilio_prefix"

clean: ## Remove the build folder
	rm -rf build

help: ## List the targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 13
	@echo 'WITH=sycl adds the SYCL plug-in to any of them, and WITH=mpi adds MPI to a build. See docs/install.md.'

test-build: sycl-compiler
	@scripts/install-packages build python test mpi
	@$(PYTHON) scripts/make_venv.py build/venv test
	$(call configure,test) $(with_python)
	cmake --build --preset test

sycl-compiler:
	@$(if $(with_sycl),scripts/install-sycl "$$papilio_sycl",:)

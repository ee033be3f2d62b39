CARGO ?= cargo
# The binaries that `demo`, `bench` and `adapter` use: release or dev.
PROFILE ?= release
COVERAGE_FLOOR ?= 69

PROGRAMS := bridle bridle-operator bridle-runtime
# The sandbox's runner goes into users' images, so it is linked statically. It exists only for Linux.
RUNNER := $(if $(filter Linux,$(shell uname)),bridle-sandbox)
build_runner = $(if $(RUNNER),$(CARGO) rustc $(1) -p $(RUNNER) --bin $(RUNNER) --features program -- -C target-feature=+crt-static)
TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
BINARIES.dev := $(TARGET_DIR)/debug
BINARIES.release := $(CURDIR)/dist/bin
BUILD.dev := build
BUILD.release := release
BINARIES := $(or $(BINARIES.$(PROFILE)),$(error PROFILE must be release or dev, not $(PROFILE)))
WEB := runtime/console/web
# A build that had no npm is made again when this changes. With `required`, a build without the pages fails.
export BRIDLE_PAGES ?= $(if $(shell command -v npm),wanted)
SCRIPTS = $(shell grep -rlIE '^\#(!/usr/bin/env bash| shellcheck shell=)' .ci e2e evals manifests packaging)
GENERATED_CHECKSUMS = find charts docs manifests -type f -exec cksum {} + | sort -k 3

.PHONY: chaos coverage fuzz test-restore test-upgrade package test-package baseline
.PHONY: help demo test release bench adapter lint generate build build-all drift test-rust test-web test-e2e tools
.NOTPARALLEL:

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-12s %s\n", $$1, $$2 }' Makefile

demo: tools ## Start a cluster with Bridle on it, and show what it does
	e2e/cluster tool helm version --short
	$(MAKE) $(BUILD.$(PROFILE))
	e2e/demo "$(BINARIES)"

test: export BRIDLE_PAGES = required
test: lint drift test-web test-rust test-e2e ## Run every check and test

release: tools ## Leave optimised binaries in dist/bin
	$(CARGO) build --locked --release $(addprefix --bin ,$(PROGRAMS))
	$(call build_runner,--locked --release)
	mkdir -p dist/bin
	for program in $(PROGRAMS) $(RUNNER); do install "$(TARGET_DIR)/release/$$program" dist/bin/ || exit; done

package: $(BUILD.$(PROFILE)) ## Leave the CLI archive, the chart and the image archive in dist/package, with checksums
	packaging/package "$(BINARIES)" dist/package

test-package: package ## Install from those alone, and with cargo install --git, and ask the example Agent
	e2e/test-package dist/package --target-dir "$(TARGET_DIR)" $(if $(filter dev,$(PROFILE)),--debug)

test-restore: build ## Back up a cluster, and restore it into a new one
	BRIDLE_BINARIES="$(BINARIES.dev)" e2e/test-restore

test-upgrade: build ## Upgrade under load from the commit FROM, which is built unless FROM_BINARIES has its binaries
	BRIDLE_BINARIES="$(BINARIES.dev)" e2e/test-upgrade "$(FROM)" "$(FROM_BINARIES)"

chaos: build ## Strike 200 faults under load, on a cluster of its own, and check what happened; options go in CHAOS
	e2e/postgres prepare
	CLUSTER_DRIVER=native BRIDLE_BINARIES="$(BINARIES.dev)" e2e/with-cluster e2e/python -m chaos $(CHAOS)

fuzz: tools ## Fuzz each of our parsers for FUZZ_SECONDS, from a new seed or FUZZ_SEED
	FUZZ_SECONDS=$(or $(FUZZ_SECONDS),30) FUZZ_SEED=$(or $(FUZZ_SEED),$$(date +%s)) \
		$(CARGO) test --locked -p bridle-fuzz -- --nocapture $(FUZZ_TARGET)

coverage: tools ## Fail if the Rust tests run under COVERAGE_FLOOR percent of the lines
	.ci/coverage $(COVERAGE_FLOOR)

baseline: build ## Record today's CRDs, HTTP API, chart values and flags as those that later changes must keep
	BRIDLE_BINARIES="$(BINARIES.dev)" e2e/python -m compatibility

bench: $(BUILD.$(PROFILE)) ## Run the benchmarks, or those in BENCHMARKS, and leave their table in dist/bench.md
	BRIDLE_BINARIES="$(BINARIES)" e2e/python -m evals.benchmarks $(BENCHMARKS)

adapter: $(BUILD.$(PROFILE)) ## Go from recorded feedback to a small LoRA adapter, with the options in TRAINING
	BRIDLE_BINARIES="$(BINARIES)" e2e/python -m evals.training.walkthrough $(TRAINING)

lint: tools $(WEB)/node_modules ## Check formatting, lints and types
	@command -v shellcheck >/dev/null || { echo 'error: shellcheck is not installed. To install it: apt-get install shellcheck' >&2; exit 1; }
	$(CARGO) fmt --all --check
	e2e/python -m ruff format --check --quiet e2e evals
	e2e/python -m ruff check --quiet e2e evals
	e2e/python -m mypy
	npm --prefix $(WEB) run --silent lint
	shellcheck --external-sources --source-path SCRIPTDIR $(SCRIPTS)
	e2e/conda-tool actionlint=1.7 .github/workflows/*.yaml
	e2e/conda-tool cargo-deny=0.19 --locked --log-level error check licenses
	$(CARGO) clippy --locked --workspace --all-targets $(RUNNER:%=--features %/program) -- -D warnings

generate: tools ## Write the CRDs, the API reference and manifests/install.yaml
	$(CARGO) run -p bridle-crds
	manifests/render

build: tools ## Build the binaries with the dev profile
	$(CARGO) build $(addprefix --bin ,$(PROGRAMS))
	$(call build_runner)

# One build serves all the steps of `test`. Separate ones would compile dependencies again, with other features.
build-all: tools
	$(CARGO) build --locked --workspace --all-targets
	$(call build_runner,--locked)

drift: build-all ## Fail if a generated file was out of date
	@$(GENERATED_CHECKSUMS) >"$(TARGET_DIR)/generated.cksum"
	"$(BINARIES.dev)/bridle-crds"
	manifests/render
	@$(GENERATED_CHECKSUMS) | diff "$(TARGET_DIR)/generated.cksum" - || \
		{ echo 'error: these generated files were out of date, and have been rewritten' >&2; exit 1; }

test-rust: build-all ## Run the Rust tests
	@command -v redis-server >/dev/null || { echo 'error: redis-server is not installed. To install it: apt-get install redis-server' >&2; exit 1; }
	"$(BINARIES.dev)/bridle" models pull
	$(CARGO) test --locked --workspace

test-web: $(WEB)/node_modules ## Run the pages' unit tests
	npm --prefix $(WEB) test --silent

test-e2e: build-all $(WEB)/node_modules ## Run the end-to-end tests, on a cluster of their own
	BRIDLE_BINARIES="$(BINARIES.dev)" e2e/test --durations 10

$(WEB)/node_modules: $(WEB)/package-lock.json
	@command -v npm >/dev/null || { echo 'error: npm is not installed. It comes with Node.js, 20.19 or later: see https://nodejs.org' >&2; exit 1; }
	npm --prefix $(WEB) ci --prefer-offline --no-audit --no-fund --loglevel error
	touch $@

tools:
	@command -v $(firstword $(CARGO)) >/dev/null || { echo 'error: Rust is not installed. To install it: see https://rustup.rs' >&2; exit 1; }
	@command -v cc >/dev/null || { echo 'error: there is no C compiler. To install one: apt-get install build-essential' >&2; exit 1; }

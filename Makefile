# The front door. CMake does the building; see docs/development.md.

PYTHON := .venv/bin/python
MODELS := build/models
# The property tests take this seed, unless you give another.
export RC_PARAMS ?= seed=1
# What `make check` runs. None of these may need root, unshare, a sanitized build or conda-forge.
QUICK_TESTS := $(addprefix tests/, checking inputs engines/test_backends.py \
  measuring/test_run.py measuring/test_compare.py measuring/test_profile.py \
  planning/test_placing.py planning/test_plan_files.py \
  interfaces/test_python.py robustness/test_failures.py)

.PHONY: all demo check sanitized test fuzz lint format bench kit clean

all: build/build.ninja
	cmake --build --preset default

demo: all $(MODELS)/branchy.tflite
	build/bin/nnlap run $(MODELS)/branchy.tflite

check: all
	$(PYTHON) -m pytest -m 'not published' $(QUICK_TESTS)

sanitized: build/sanitized/build.ninja
	cmake --build --preset sanitized

test: all sanitized .venv/tracy/installed .venv/mesa/installed
	build/sanitized/bin/nnlap-unit-tests --gtest_brief=1
	build/bin/nnlap-executor-tests --gtest_brief=1
	$(PYTHON) -m pytest

fuzz: sanitized
	$(PYTHON) -m tests.fuzzing $(ONLY)

lint: all
	tools/lint

format: .venv/installed
	clang-format-19 -i $$(tools/lint --list-cpp)
	.venv/bin/ruff check --select I --fix --quiet
	.venv/bin/ruff format --quiet

bench: all $(MODELS)/branchy.tflite
	$(PYTHON) -m bench $(ONLY)

kit: .venv/installed
	$(PYTHON) tools/make_kit.py $(PLATFORM) $(ENGINES)

clean:
	rm -rf build dist

build/packages-installed: tools/debian-packages.txt
	tools/install-debian-packages
	mkdir -p build && touch $@

.venv/installed: tools/requirements.txt pyproject.toml | build/packages-installed
	python3 -m venv .venv
	$(PYTHON) tools/print_pins.py > .venv/engines.txt
	$(PYTHON) -m pip install --quiet --disable-pip-version-check -r $< -r .venv/engines.txt
	touch $@

.venv/tracy/installed: tools/install_from_conda_forge.py .venv/installed
	$(PYTHON) $< $(@D) "tracy-profiler-client ==0.13.1"
	touch $@

# WebGPU refuses Debian 12's own software Vulkan.
.venv/mesa/installed: tools/install_from_conda_forge.py .venv/installed
	$(PYTHON) $< $(@D) "mesa-lavapipe ==26.2.3"
	touch $@

build/build.ninja: .venv/installed CMakePresets.json | build/packages-installed
	cmake --preset default

build/sanitized/build.ninja: .venv/installed CMakePresets.json | build/packages-installed
	cmake --preset sanitized

$(MODELS)/branchy.tflite: $(wildcard examples/*.py) .venv/installed
	$(PYTHON) -m examples $(MODELS)

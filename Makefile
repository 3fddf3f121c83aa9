# The front door. CMake does the building; see docs/development.md.

PYTHON := .venv/bin/python
MODELS := build/models
DIST := dist
KIT_BASES := build/lib/nnlap/kit-bases
# A base that exists is kept current, or devices would get an old runner.
BUILT_BASES := $(patsubst $(KIT_BASES)/%,kit-base-%,$(wildcard $(KIT_BASES)/*-arm64))
ARM64_LIBRARIES := build/linux-arm64/debian
# The property tests take this seed, unless you give another.
export RC_PARAMS ?= seed=1
# What `make check` runs. None of these may need root, unshare, a sanitized build or conda-forge.
QUICK_TESTS := $(addprefix tests/, checking inputs engines/test_backends.py \
  measuring/test_run.py measuring/test_compare.py measuring/test_profile.py \
  planning/test_placing.py planning/test_plan_files.py \
  interfaces/test_python.py robustness/test_failures.py)
# Folders of what the tests need beyond Debian's and Python's packages for this machine.
TEST_TOOLS := $(patsubst %,.venv/%/installed, tracy mesa llama.cpp debian-unstable \
  arm64/debian arm64/libc++ arm64/old-glibc)

.PHONY: all programs demo check sanitized test fuzz lint format bench kit wheel clean \
  kit-base-linux-arm64 kit-base-android-arm64
# apt and pip each want to be alone, and Ninja uses every core.
.NOTPARALLEL:

all: build/configured $(BUILT_BASES)
	cmake --build --preset default

programs: $(BUILT_BASES) | build/build.ninja
	cmake --build --preset default --target nnlap nnlap-runner

demo: programs $(MODELS)/branchy.tflite
	build/bin/nnlap run $(MODELS)/branchy.tflite

check: all
	$(PYTHON) -m pytest -m 'not published' $(QUICK_TESTS)

sanitized: build/sanitized/build.ninja
	cmake --build --preset sanitized

test: build/needs/test all sanitized kit-base-linux-arm64 $(TEST_TOOLS)
	build/sanitized/bin/nnlap-unit-tests --gtest_brief=1
	build/bin/nnlap-executor-tests --gtest_brief=1
	$(PYTHON) -m pytest

fuzz: sanitized
	$(PYTHON) -m tests.fuzzing $(ONLY)

lint: build/needs/lint all
	tools/lint

format: build/needs/lint
	clang-format-19 -i $$(tools/lint --list-cpp)
	.venv/bin/ruff check --select I --fix --quiet
	.venv/bin/ruff format --quiet

bench: build/needs/test all .venv/debian-unstable/installed $(MODELS)/branchy.tflite
	$(PYTHON) -m bench $(ONLY)

kit: programs $(addprefix kit-base-,$(filter linux-arm64 android-arm64,$(PLATFORM)))
	build/bin/nnlap kit $(PLATFORM) $(ENGINES)

kit-base-linux-arm64 kit-base-android-arm64: kit-base-%: build/%/configured
	cmake --build --preset $*
	cmake --install build/$* --prefix $(KIT_BASES)/$* > /dev/null

# The wheel is built from the source archive, in the same layout and with the same flags as here, so
# that the compiler's cache serves. auditwheel gives it the lowest tag that it can bear,
# and with no patcher it fails if a program needs a library that manylinux does not promise.
wheel: build/needs/wheel kit-base-linux-arm64 $(BUILT_BASES)
	rm -rf build/wheel
	$(PYTHON) -m build --outdir build/wheel -Cbuild-dir=build \
	  -Ccmake.define.CMAKE_CXX_COMPILER=c++ -Ccmake.define.CMAKE_COMPILE_WARNING_AS_ERROR=ON \
	  -Ccmake.define.NNLAP_BUILD_KIT_BASE=OFF "-Ccmake.define.NNLAP_KIT_BASES=$(CURDIR)/$(KIT_BASES)"
	.venv/bin/auditwheel repair --patcher none --wheel-dir "$(DIST)" build/wheel/*.whl
	mv build/wheel/*.tar.gz "$(DIST)"

clean:
	rm -rf build dist

# What each purpose installs: tiers of Debian's packages, tiers of Python's, and engines.

build/needs/demo:  NEEDS := 'build static' 'demo' 'ai-edge-litert onnx'
build/needs/check: NEEDS := 'build static use check' 'demo check' all
build/needs/kit:   NEEDS := 'build static cross' '' 'openvino headers'
build/needs/wheel: NEEDS := 'build static cross' 'wheel' openvino
build/needs/test:  NEEDS := 'build static use check cross test' 'demo check wheel test' all
build/needs/lint:  NEEDS := 'build lint' 'lint' ''

NEEDS_FILES := $(addprefix build/needs/, demo check kit wheel test lint)
$(NEEDS_FILES): tools/debian-packages.txt tools/requirements.txt pyproject.toml .venv/bin/pip
	tools/install-needs $(NEEDS)
	mkdir -p $(@D) && touch $@

.venv/bin/pip:
	tools/install-debian-packages build static
	python3 -m venv .venv

.venv/tracy/installed: PACKAGE := tracy-profiler-client ==0.13.1
# WebGPU refuses Debian 12's own software Vulkan.
.venv/mesa/installed: PACKAGE := mesa-lavapipe ==26.2.3
.venv/arm64/old-glibc/installed: PACKAGE := sysroot_linux-aarch64 ==2.28
.venv/llama.cpp/installed: PACKAGE := llama.cpp ==9222 cpu*
$(patsubst %,.venv/%/installed, tracy mesa llama.cpp arm64/old-glibc): tools/install_from_conda_forge.py | build/needs/test
	$(PYTHON) $< $(@D) "$(PACKAGE)"
	touch $@

# The Interpreter's C API, which no release of Debian and no wheel has; and a llama.cpp that,
# unlike conda-forge's, has kernels for each kind of CPU.
.venv/debian-unstable/installed: tools/unpack-debian-packages | .venv/bin/pip
	rm -rf $(@D)
	$< --release unstable $$(dpkg --print-architecture) $(@D) libtensorflow-lite2.14.1 \
	  libllama-dev llama.cpp-tools llama.cpp-tools-extra
	touch $@

.venv/arm64/debian/installed: PACKAGES := toybox mksh busybox-static libc6 libcrypt1 libstdc++6 libgcc-s1 musl
.venv/arm64/libc++/installed: PACKAGES := libc++-19-dev libc++abi-19-dev libunwind-19-dev
$(ARM64_LIBRARIES)/installed: PACKAGES = $(shell tools/list-tiers tools/debian-packages.txt static)
$(ARM64_LIBRARIES)/installed: tools/debian-packages.txt
$(ARM64_LIBRARIES)/installed $(patsubst %,.venv/arm64/%/installed, debian libc++): Makefile | .venv/bin/pip
	rm -rf $(@D)
	tools/unpack-debian-packages arm64 $(@D) $(PACKAGES)
	touch $@

# `programs` makes a new build as quickly as it can, and takes one that exists as it is.
build/build.ninja: | build/needs/demo
	cmake --preset default -DNNLAP_BUILD_TESTS=OFF -DNNLAP_OPTIMISE_HOST=OFF

build/configured: build/needs/check CMakePresets.json
	cmake --preset default
	touch $@

build/sanitized/build.ninja: build/needs/test CMakePresets.json
	cmake --preset sanitized

build/linux-arm64/configured: build/needs/kit $(ARM64_LIBRARIES)/installed CMakePresets.json
	cmake --preset linux-arm64 "-DNNLAP_UNPACKED=$(CURDIR)/$(ARM64_LIBRARIES)"
	touch $@

build/android-arm64/configured: build/needs/kit CMakePresets.json
	$(if $(ANDROID_NDK),,$(error set ANDROID_NDK to the folder of an Android NDK))
	cmake --preset android-arm64
	touch $@

$(MODELS)/branchy.tflite: $(wildcard examples/*.py) build/needs/demo
	$(PYTHON) -m examples $(MODELS)

# The everyday commands. CMake does the work.
#   make                      build into build/, laid out as an installation
#   make demo                 build, then run an example job
#   make check                build and run the tests (TESTS=regex picks some)
#   make check-threads        run the threaded tests under ThreadSanitizer
#   make check-address        run tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make check-fuzz           fuzz each parser briefly, from a fixed seed
#   make check-gpu            run the GPU tests and a benchmark on a real NVIDIA GPU
#   make bench                compare with the other MPIs on this machine (BENCH='--help')
#   make install PREFIX=DIR   copy to DIR; the tree can be moved afterwards
#   make deb                  pack it for Debian, into build/
#   make docs                 rewrite docs/settings.md from the table of settings
#   make clean
# Missing Debian packages are installed on the way, unless PACKAGES=no.

BUILD ?= build
PREFIX ?= /usr/local
PACKAGES ?= yes
CMAKE_FLAGS ?=
TESTS ?= .
BENCH ?=

install_packages = $(if $(filter no,$(PACKAGES)),:,scripts/install-packages)
define build_with
	@cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING $(1) $(CMAKE_FLAGS) >/dev/null
	@cmake --build "$(BUILD)"
endef

# The arguments are the suffix of the build's folder, its sanitizers, and the label of its tests.
comma = ,
define check_sanitized
	@$(install_packages) build test
	@cmake -S . -B "$(BUILD)-$(1)" -G Ninja --log-level=WARNING -DMUSTER_TESTS=ON \
	    -DMUSTER_LTO=OFF -DMUSTER_SANITIZE=$(2) -DMUSTER_INJECT=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build "$(BUILD)-$(1)" --target $(3)_tests
	tests/support/with-sanitizers ctest --test-dir "$(BUILD)-$(1)" -j "$$(nproc)" \
	    --output-on-failure --no-tests=error -L $(3) -R '$(TESTS)'
endef

.PHONY: all demo tests check check-threads check-address check-fuzz check-gpu bench install deb docs clean
.NOTPARALLEL:

all:
	@$(install_packages) build
	$(call build_with)

demo: all
	"$(BUILD)/bin/mpicc" -O2 examples/pi.c -o "$(BUILD)/pi"
	"$(BUILD)/bin/mpiexec" -n 4 "$(BUILD)/pi"

tests:
	@$(install_packages) build deb test
	$(call build_with,-DMUSTER_TESTS=ON)

check: tests
	ctest --test-dir "$(BUILD)" -j "$$(nproc)" --output-on-failure --no-tests=error -R '$(TESTS)'

check-threads:
	$(call check_sanitized,threads,thread,threaded)

check-address:
	$(call check_sanitized,address,address$(comma)undefined,address)

check-fuzz: export CC = clang
check-fuzz:
	$(call check_sanitized,fuzz,fuzzer-no-link$(comma)address$(comma)undefined,fuzz)

check-gpu:
	@$(install_packages) build test
	@cmake -S . -B "$(BUILD)" -G Ninja --log-level=WARNING -DMUSTER_TESTS=ON $(CMAKE_FLAGS) >/dev/null
	@cmake --build "$(BUILD)" --target gpu_tests
	CHECK_GPU=real CHECK_TIMEOUT=600 ctest --test-dir "$(BUILD)" --output-on-failure \
	    --no-tests=error -R '^gpu/'
	"$(BUILD)/bin/mpiexec" -n 2 "$(BUILD)/tests/gpu/bandwidth"

bench: all
	python3 bench/run.py --build "$(BUILD)" $(BENCH)

install: all
	cmake --install "$(BUILD)" --prefix "$(PREFIX)"

deb: all
	@$(install_packages) deb
	packaging/make-deb "$(BUILD)"

docs:
	packaging/manual.py settings >docs/settings.md

clean:
	rm -rf "$(BUILD)"

# CUDA_HOME is a CUDA 12 or 13 toolkit. Only cuda, test-ptx, test-cuda and lint-cuda need one.
CUDA_HOME ?= /usr/local/cuda
# PTXAS_ARCH is the GPU that test-ptx assembles for.
PTXAS_ARCH ?= sm_75
# TAGS=nocuda gives a static binary with no GPU support.
TAGS ?=
# PLATFORMS are those that dist builds for.
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# FUZZTIME is how long fuzz spends on each target.
FUZZTIME ?= 5m
# PYTHON, for the benchmarks, has what bench/requirements.txt lists.
PYTHON ?= python3

# The commit goes into --version whatever GOFLAGS says, wherever git can tell it.
stamped = -buildvcs=$(shell git rev-parse HEAD >/dev/null 2>&1 && echo auto || echo false)
toolkit = $(firstword $(wildcard $(CUDA_HOME)/targets/*-linux) $(CUDA_HOME))
with_cu = CGO_ENABLED=1 \
	CGO_CFLAGS="-O2 -Wno-deprecated-declarations -I$(CURDIR)/internal/gpu/cuda/include -I$(toolkit)/include" \
	CGO_LDFLAGS="-L$(toolkit)/lib/stubs -L$(toolkit)/lib64/stubs"
with_stub = LD_LIBRARY_PATH="$(CURDIR)/bin/stub"
emulated = CGO_ENABLED=0 GOARCH=arm64 go test -timeout 30m -tags nocuda -exec qemu-aarch64-static

.PHONY: build install dist cuda test test-exhaustive test-race test-arm64 fuzz accuracy bench bench-kernels bench-jobs bench-scale bench-sweep bench-neon test-ptx test-cuda test-gpu gpu-status lint lint-cuda generate clean

build:
	CGO_ENABLED=0 go build $(stamped) -tags '$(TAGS)' -o bin/tensorctl ./cmd/tensorctl

install:
	CGO_ENABLED=0 go install $(stamped) -tags '$(TAGS)' ./cmd/tensorctl

dist:
	packaging/dist.sh $(PLATFORMS)

# The build on gorgonia.org/cu, which links the driver.
cuda:
	$(with_cu) go build $(stamped) -tags cu -o bin/tensorctl-cuda ./cmd/tensorctl

# Without cgo, as the binary is built.
test:
	CGO_ENABLED=0 go test ./...

# The same tests, with the whole of each sweep in place of a sample. Those of arm64 run too if there is an emulator.
test-exhaustive:
	TENSORCTL_TEST_EXHAUSTIVE=1 CGO_ENABLED=0 go test -timeout 30m ./...
	$(if $(shell command -v qemu-aarch64-static),TENSORCTL_TEST_EXHAUSTIVE=1 $(MAKE) test-arm64)

# The tests that start goroutines, less the sweeps, the docs and most scripts.
# By default each process that a script starts would sleep for a second as it exits.
test-race:
	CGO_ENABLED=1 GORACE=atexit_sleep_ms=0 go test -race -run 'Scripts/(output|redirect|collections|small-members|stats|layouts)' ./cmd/...
	CGO_ENABLED=1 go test -race -skip 'NumPys|BitForBit|EveryDType|Fuzz|DriverCall|RoundAsStrconvs|WhatIs|AsPeople|OutgrowTheBuffer' \
		$(addprefix ./internal/,array array/reduce cli compare engine engine/source format/table mapping sys/atomicfile)

# The kernels, pinned hashes, copies, conversions, statistics and products, on an emulated arm64. Needs qemu-user-static.
test-arm64:
	$(emulated) $(addprefix ./internal/,engine/cpu engine/strided convert array/reduce)
	$(emulated) -run ProductsEqualTheModel ./internal/array

# Each fuzz target in turn, in 1 GiB of memory. A finding lands in its package's testdata/fuzz, where it is a test. Needs prlimit.
fuzz:
	grep -ro --include=fuzz_test.go '^func Fuzz[A-Za-z]*' ./internal | while IFS=' :' read -r file _ target; do \
		go test -exec 'prlimit --data=1073741824' -run '^$$' -fuzz "^$$target$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 20x "$${file%/*}" || exit; \
	done

# The figures in docs/numerics.md. It takes about an hour of processor time.
accuracy:
	go test -count=1 -timeout 0 -v ./internal/testkit/accuracy -thorough

# The figures in docs/performance.md, but for those of the long sweep.
bench: bench-kernels bench-jobs bench-scale

bench-kernels:
	go test -p 1 -run '^$$' -bench . -benchtime 50ms ./internal/engine/cpu ./internal/engine/strided

bench-jobs: build
	$(PYTHON) -B bench/jobs.py --chart bin/speed.svg

bench-scale bench-sweep: bench-%: build
	$(PYTHON) -B bench/$*.py

bench-neon:
	awk -f bench/neon.awk internal/engine/cpu/neon_arm64.s

# NVIDIA's assembler on a sample of the kernels, or on all with TENSORCTL_TEST_EXHAUSTIVE=1.
test-ptx:
	go test -count=1 -v -run Assembles ./internal/gpu/ptx -ptxas "$(CUDA_HOME)/bin/ptxas" -arch $(PTXAS_ARCH)

# All that can be checked of CUDA with a toolkit but no GPU.
test-cuda: cuda test-ptx
	mkdir -p bin/stub
	$(CC) -shared -fPIC -Wall -Werror -I"$(toolkit)/include" -o bin/stub/libcuda.so.1 internal/gpu/cuda/testdata/libcuda.c
	$(with_stub) CGO_ENABLED=0 go test -count=1 -run Binding ./internal/gpu -stub
	$(with_stub) $(with_cu) go test -count=1 -tags cu -run Binding ./internal/gpu -stub

# Every kernel, and a whole pipeline, on the first GPU against the CPU. TAGS=cu goes through gorgonia.org/cu.
test-gpu:
	$(if $(filter cu,$(TAGS)),$(with_cu),CGO_ENABLED=0) go test -count=1 -tags '$(TAGS)' -timeout 30m \
		-run 'HardwareAgrees|OnTheGPU' ./internal/gpu ./internal/cli -hardware

# Lists the kernels that have changed since test-gpu last passed, and fails if there are any.
gpu-status:
	go test -count=1 -run PassedOnHardware ./internal/gpu -untried

lint:
	go vet ./...
	golangci-lint run ./...
	cd internal/engine/cpu/gen && go vet ./... && golangci-lint run ./...

lint-cuda:
	$(with_cu) go vet -tags cu ./internal/gpu/...
	$(with_cu) golangci-lint run --build-tags cu ./internal/gpu/...

generate:
	go generate ./...

clean:
	rm -rf bin dist

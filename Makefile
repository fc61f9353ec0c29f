# Each target first installs what it lacks, and says so: see scripts/set-up.
BUILD ?= build
CMAKE_OPTIONS ?=
PYTEST_OPTIONS ?=

.PHONY: all demo test lint clean
.NOTPARALLEL:

all:
	@scripts/set-up $(BUILD) build $(CMAKE_OPTIONS)
	@cmake --build $(BUILD)

demo:
	@scripts/set-up $(BUILD) build $(CMAKE_OPTIONS)
	@cmake --build $(BUILD) --target warpwise
	$(BUILD)/warpwise check examples/transpose.cu
	@if nvidia-smi -L >/dev/null 2>&1; then cmake --build $(BUILD) && $(BUILD)/warpwise bench; \
	else echo "There is no GPU here, so \`warpwise bench\` is skipped."; fi

test:
	@scripts/set-up $(BUILD) test $(CMAKE_OPTIONS)
	@cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --output-on-failure --parallel $$(nproc)
	WARPWISE=$(BUILD)/warpwise build/venv/bin/pytest tests -q -ra -n auto --maxprocesses 8 --dist loadfile $(PYTEST_OPTIONS)

lint:
	@scripts/set-up $(BUILD) lint $(CMAKE_OPTIONS)
	@scripts/lint $(BUILD)

clean:
	rm -rf $(BUILD)

PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# On Linux, plain `torch` is a CUDA build of several gigabytes, of which Polytrait uses nothing.
TORCH := 2.13.0
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu

.PHONY: demo serve install test bench

demo: $(INSTALLED)
	$(BIN)/polytrait demo

serve: $(INSTALLED)
	test -f polytrait-demo/gallery || $(BIN)/polytrait demo
	$(BIN)/polytrait serve polytrait-demo/gallery --open

install: $(INSTALLED)

# The tests take every core, so threads of linear algebra would only fight them.
test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(PARTS)

# torch: a CPU build that pip already knows of, else PyTorch's own, else whichever pip resolves.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet "torch==$(TORCH)+cpu" 2>/dev/null \
	  || $(BIN)/pip install --quiet --no-deps --retries 1 --timeout 15 --index-url $(TORCH_CPU_INDEX) torch \
	  || echo "No CPU build of torch is within reach; installing the default build."
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

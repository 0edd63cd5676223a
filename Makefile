PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

# On Linux, plain `torch` is a CUDA build of several gigabytes, of which Polytrait uses nothing.
TORCH := 2.13.0
TORCH_CPU_INDEX := https://download.pytorch.org/whl/cpu

# Installing compiles no bytecode, as most modules are never imported; the rest is cached on first use.
unexport PYTHONDONTWRITEBYTECODE
PIP_INSTALL := $(BIN)/pip install --quiet --no-compile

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
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --dist loadfile

bench: $(INSTALLED)
	$(BIN)/python -m benchmarks $(PARTS)

# torch: a CPU build that pip already knows of, else PyTorch's own, else whichever is resolved.
# The rest: uv is three times as fast as pip, but only pip reads pip's settings, such as a private index.
$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) "torch==$(TORCH)+cpu" 2>/dev/null \
	  || $(PIP_INSTALL) --no-deps --retries 1 --timeout 15 --index-url $(TORCH_CPU_INDEX) torch \
	  || echo "No CPU build of torch is within reach; installing the default build."
	$(PIP_INSTALL) uv && $(BIN)/uv pip install --quiet --python $(BIN)/python --editable ".[dev]" \
	  || $(PIP_INSTALL) --editable ".[dev]"
	touch $@

PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)
# Otherwise every stage of every test would compile the source again.
unexport PYTHONDONTWRITEBYTECODE
BIN := .venv/bin
INSTALLED := .venv/.installed
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install repro lint test test-quick test-full keys learning stress bench

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@# Its declared dependencies, a second OpenCV among them, serve parts that Fakeline never imports.
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --no-deps retinaface-pytorch
	touch $@

repro: install
	$(BIN)/dvc repro

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# mypy has one thread, so it runs beside the tests.
test: install
	$(MAKE) --jobs 2 lint test-quick

test-quick: install
	$(PYTEST) -m 'not slow and not stress'

test-full: lint
	$(PYTEST) -m 'not stress and not learning'
	$(MAKE) learning

keys: install
	$(BIN)/python -m tests.golden.refresh

# These settings of glibc keep freed memory, which saves mapping each large feature map anew.
learning: install
	MALLOC_MMAP_MAX_=0 MALLOC_TRIM_THRESHOLD_=1073741824 MALLOC_TOP_PAD_=67108864 $(BIN)/pytest -m learning --capture no $(ARGS)

stress: install
	$(BIN)/pytest -m stress --capture no

bench: install
	$(BIN)/python -m benchmarks $(ARGS)

# Every target sets up what it needs in .venv/. Only Python 3.11 or later and make are assumed.
PYTHON ?= python3
VENV ?= .venv
SOURCE ?= tweets
OUT ?= report
BIN = $(VENV)/bin
INSTALL = $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python

.PHONY: report test lab lint wheels servers test-servers s3 bench figures

report: $(VENV)/.base
	$(BIN)/tweetlab report "$(SOURCE)" --out "$(OUT)"

# Many tests wait for a process or a socket, so there are more workers than a small machine has cores, with a
# thread each. Many start Python, which should not compile the package every time.
test: $(VENV)/.dev
	PYTHONDONTWRITEBYTECODE= POLARS_MAX_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 \
		$(BIN)/pytest --numprocesses 3 --dist worksteal

lab: $(VENV)/.dev
	$(BIN)/jupyter lab notebooks

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo

# Users on Windows and on Macs should need no compiler.
wheels: | $(BIN)/uv
	for platform in x86_64-pc-windows-msvc x86_64-apple-darwin aarch64-apple-darwin; do \
		$(BIN)/uv pip compile --quiet pyproject.toml --extra all --only-binary :all: \
			--python-platform $$platform --python-version 3.11 >/dev/null || exit 1; \
		echo "The dependencies have wheels for $$platform."; \
	done

servers:
	.ci/install-servers

test-servers: $(VENV)/.dev servers
	$(BIN)/pytest -m servers

s3: $(VENV)/.dev servers
	$(BIN)/python -m tests.servers

bench: $(VENV)/.bench
	$(BIN)/python -m benchmarks

figures: report
	cp $(OUT)/figures/words-commonest-words-in-posts-tagged-rain.png figures/words.png
	cp $(OUT)/figures/compare-posts-over-time-and-what-surged.png figures/overview.png

$(BIN)/uv:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv

$(VENV)/.base: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable .
	touch $@

$(VENV)/.dev $(VENV)/.bench: $(VENV)/.%: pyproject.toml | $(BIN)/uv
	$(INSTALL) --editable '.[$*]'
	touch $@

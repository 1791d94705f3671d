PYTHON ?= python3
BIN := .venv/bin
# The tests and benchmarks start many hosts, and each would compile its source again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run test check quick-tests lint lint-python lint-web bench bench-peers bench-load bench-large bench-jobs reference

# Extra words go in ARGS, as in `make run ARGS="--port 0"`.
run: .venv/.runs
	@$(BIN)/botharness run $(ARGS)

# Tests also wait, for a browser or the disk, so there is one worker more than there are cores.
test: .venv/.tests
	$(BIN)/pytest -n $$(($$(nproc 2> /dev/null || sysctl -n hw.ncpu) + 1)) --dist worksteal $(ARGS)

# For the inner loop. tests/conftest.py says what is slow.
check: .venv/.tests node_modules/.installed
	@$(MAKE) --no-print-directory -j2 lint quick-tests

quick-tests: .venv/.tests
	$(BIN)/pytest -n auto --dist worksteal -m "not slow" tests $(ARGS)

lint: lint-python lint-web

lint-python: .venv/.tests
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-web: node_modules/.installed
	npx tsc
	npx biome check --error-on-warnings

# For the test of Kubernetes Machines, which is skipped without them.
.kubernetes:
	micromamba create --yes --quiet --prefix $(CURDIR)/$@ --override-channels --channel conda-forge \
		etcd kubernetes-client=1.34 kubernetes-server=1.34 > /dev/null || { rm -rf $@; false; }

bench: .venv/.benches
	$(BIN)/python -m benchmarks $(ARGS)

bench-peers: .venv/.benches
	$(BIN)/python -m benchmarks peers $(ARGS)

bench-load: .venv/.benches
	$(BIN)/python -m benchmarks load $(ARGS)

bench-large: .venv/.benches
	$(BIN)/python -m benchmarks large $(ARGS)

bench-jobs: .venv/.benches
	$(BIN)/python -m benchmarks jobs $(ARGS)

reference: .venv/.runs
	$(BIN)/python -m gateway.reference.markdown > docs/programming/rpc-reference.md
	$(BIN)/python -m gateway.reference.typings > gateway/web/protocol.d.ts

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"BotHarness needs Python 3.11 or newer. Name one, as in: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.runs: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/.benches: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	@touch $@ .venv/.runs

# With pip, these packages take ten times as long.
.venv/.tests: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --editable '.[dev]'
	@touch $@ .venv/.runs .venv/.benches

# Only the checks of the web client need Node.js. The client itself has no build step.
node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --silent
	@touch $@

PYTHON_VERSION := $(shell cat .python-version)
PYTHON ?= $(shell command -v python$(PYTHON_VERSION) || echo python3)
HOST ?= 127.0.0.1
PORT ?= 8000
BIN := .venv/bin
LOWEST := .venv-lowest
NO_KERNELS := tests/files tests/store
CHECKED := tests/engine tests/service/test_state_machine.py
SOAK := $(BIN)/pytest -q -s --soak
UNTIMED := tests/production/test_soak.py tests/production/test_crashes.py
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode

.PHONY: run demo test test-bounds test-image test-kubernetes test-lowest lint up bench lock \
  soak soak-sqlite soak-postgres soak-kills

# A development server: unless a key is set, callers on this machine need none.
run: .venv/.runtime
	$(BIN)/slopeone serve --no-key --host $(HOST) --port $(PORT)

demo: .venv/.runtime
	$(BIN)/slopeone demo --port $(PORT)

# The checks that need no kernels run while those compile. The kernels that check their bounds
# compile whenever the tests leave a core idle.
test: .venv/.dev
	cache=$$(mktemp -d) && trap 'wait; rm -rf "$$cache"' EXIT && \
	export SLOPEONE_CACHE_DIR="$$cache" PYTHONDONTWRITEBYTECODE= OPENBLAS_NUM_THREADS=1 && \
	{ NUMBA_BOUNDSCHECK=1 nice -n 19 $(BIN)/slopeone compile & } && \
	{ $(BIN)/slopeone compile & $(MAKE) lint && $(BIN)/pytest -q $(NO_KERNELS); \
	  checked=$$?; wait $$! && [ $$checked = 0 ]; } && \
	$(BIN)/pytest -q -n 4 --dist worksteal $(addprefix --ignore=,$(NO_KERNELS) $(CHECKED)) && \
	wait && $(MAKE) test-bounds

# Kernels check no bounds, so this compiles them afresh with the checks on.
test-bounds: .venv/.dev
	export NUMBA_BOUNDSCHECK=1 OPENBLAS_NUM_THREADS=1 && $(BIN)/slopeone compile && \
	$(BIN)/pytest -q -n 3 --dist worksteal $(CHECKED)

# Needs root and Debian's buildah, mmdebstrap and iproute2, but no Docker engine or registry.
test-image: .venv/.dev
	$(BIN)/pytest -q -s tests/image/check_image.py

# Needs etcd, kube-apiserver and kubectl on the PATH, but no cluster.
test-kubernetes: .venv/.dev
	$(BIN)/pytest -q tests/kubernetes/check_api_server.py

# The lowest versions that pyproject.toml allows, under the newest test tools that accept them.
test-lowest: .venv/.uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct --only-binary :all: \
	  pyproject.toml -o $(LOWEST)/lowest.txt
	$(INSTALL) --python $(LOWEST) -r $(LOWEST)/lowest.txt --group dev --editable .
	$(LOWEST)/bin/slopeone compile
	OPENBLAS_NUM_THREADS=1 $(LOWEST)/bin/pytest -q -n 4 --dist worksteal

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check --quiet .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

up: .env
	docker compose up --build --detach --wait

.env:
	umask 077 && secret() { od -An -N24 -tx1 /dev/urandom | tr -d ' \n'; } && printf '%s\n' \
	  "POSTGRES_PASSWORD=$$(secret)" "SLOPEONE_API_KEY=$$(secret)" "SLOPEONE_READ_API_KEY=$$(secret)" \
	  "SLOPEONE_RATING_MIN=$${SLOPEONE_RATING_MIN:-0.5}" "SLOPEONE_RATING_MAX=$${SLOPEONE_RATING_MAX:-5}" > $@

bench: .venv/.dev .venv-peers/.installed
	$(BIN)/python -m benchmarks $(ONLY)

# The long tests that hold no deadline run side by side, and then the others, one to a core.
soak: .venv/.dev test-lowest
	$(BIN)/slopeone compile
	$(MAKE) -j3 --output-sync soak-sqlite soak-postgres soak-kills
	$(SOAK) -n 2 --dist worksteal tests/production tests/console/test_firefox.py $(UNTIMED:%=--ignore=%)

soak-sqlite soak-postgres: soak-%:
	$(SOAK) tests/production/test_soak.py -k $*

soak-kills:
	$(SOAK) tests/production/test_crashes.py tests/service

lock: .venv/.uv
	$(BIN)/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate \
	  pyproject.toml -o requirements.lock
	$(BIN)/uv pip compile --quiet --universal --python-version $(PYTHON_VERSION) --no-header --no-annotate \
	  pyproject.toml --group dev -c requirements.lock -o requirements-dev.lock

.venv/.uv: .python-version
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 14) or sys.exit("slopeone needs Python 3.14 or later; name one with PYTHON=")'
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet 'uv>=0.14'
	@touch $@

.venv/.runtime: requirements.lock pyproject.toml | .venv/.uv
	$(INSTALL) --python .venv -r requirements.lock --editable .
	@touch $@

.venv/.dev: requirements-dev.lock pyproject.toml | .venv/.uv
	$(INSTALL) --python .venv -r requirements-dev.lock --editable .
	@touch $@

.venv-peers/.installed: benchmarks/peers.txt
	$(PYTHON) -m venv --clear .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt
	@touch $@

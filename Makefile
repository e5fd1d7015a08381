PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
UV := $(BIN)/uv

.PHONY: run test test-windows test-lowest check-wheels lint install-check benchmark benchmark-quick accuracy screenshots pin

run: $(READY)
	@sh scripts/system-packages.sh qt
	$(BIN)/hsiviewer --demo

test: $(READY)
	@sh scripts/system-packages.sh qt
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 $(OPTIONS)

test-windows: $(UV)
	sh scripts/test-windows.sh $(OPTIONS)

test-lowest: $(UV)
	@sh scripts/system-packages.sh qt
	$(UV) venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(UV) pip compile pyproject.toml --quiet --extra dask --python .venv-lowest --resolution lowest-direct \
		>.venv-lowest/floors.txt
	$(UV) pip install --quiet --python .venv-lowest --requirement .venv-lowest/floors.txt --editable '.[dev]'
	.venv-lowest/bin/pytest --numprocesses auto --maxprocesses 4 $(OPTIONS)

check-wheels: $(UV)
	for platform in x86_64-pc-windows-msvc aarch64-apple-darwin x86_64-apple-darwin; do \
		for python in 3.11 3.12 3.13; do \
			MACOSX_DEPLOYMENT_TARGET=14.0 $(UV) pip compile pyproject.toml --quiet --only-binary :all: \
				--python-platform $$platform --python-version $$python >/dev/null || exit 1; \
			echo "Every dependency has a wheel for Python $$python on $$platform."; \
		done; \
	done

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-check: $(READY)
	sh scripts/check-install.sh

benchmark: $(READY)
	$(BIN)/python -m benchmarks $(OPTIONS)

benchmark-quick: $(READY)
	$(BIN)/python -m benchmarks peers api command window --sizes small medium --layouts bil

accuracy: $(READY)
	$(BIN)/python -m benchmarks.accuracy $(SCENES)

screenshots: $(READY)
	$(BIN)/python -m scripts.screenshots

pin: $(UV)
	$(UV) pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(UV): | $(READY)
	$(BIN)/pip install --quiet uv

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	@touch $@

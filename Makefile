PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: run test lint install-check benchmark accuracy screenshots pin

run: $(READY)
	@sh scripts/system-packages.sh qt
	$(BIN)/hsiviewer --demo

test: $(READY)
	@sh scripts/system-packages.sh qt
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install-check: $(READY)
	sh scripts/check-install.sh

benchmark: $(READY)
	$(BIN)/python -m benchmarks $(OPTIONS)

accuracy: $(READY)
	$(BIN)/python -m benchmarks.accuracy $(SCENES)

screenshots: $(READY)
	$(BIN)/python -m scripts.screenshots

pin: $(READY)
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

$(READY): pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed; name one with PYTHON=...")'
	@$(PYTHON) -c 'import ensurepip' 2>/dev/null || sh scripts/system-packages.sh venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.txt --editable .
	@touch $@

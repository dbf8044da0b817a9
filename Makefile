PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROTOC = $(BIN)/python -m grpc_tools.protoc -Iprotos protos/referee/v1/referee.proto

.PHONY: demo test test-slow lint generate

demo: $(VENV)/.base
	$(BIN)/arena demo

# The tests start hundreds of processes, so compile once for all of them.
test test-slow: $(VENV)/.test
	$(BIN)/python -m compileall -q arena referee sample_bots
	$(BIN)/pytest -q -rs -n 3 -m "$(if $(filter test,$@),not slow,slow)"

lint: $(VENV)/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
	  $(PROTOC) --python_out=$$fresh --pyi_out=$$fresh --grpc_python_out=$$fresh && \
	  diff -r -x __init__.py -x __pycache__ $$fresh/referee/v1 referee/v1

generate: $(VENV)/.lint
	$(PROTOC) --python_out=. --pyi_out=. --grpc_python_out=.

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.test $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PROTOC = $(BIN)/python -m grpc_tools.protoc -Iprotos protos/referee/v1/referee.proto
GENERATE_GO = cd sample_bots/go && "$(abspath $(BIN))/buf" generate

.PHONY: demo test test-slow lint lint-starters generate

demo: $(VENV)/.base
	$(BIN)/arena demo

# The tests start hundreds of processes. Compile each module once, and no unused library.
test test-slow: export PIP_COMPILE = 0
test test-slow: export PYTHONDONTWRITEBYTECODE =
test-slow: $(VENV)/.test-slow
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
	  diff -r -x __init__.py -x __pycache__ -x referee.proto $$fresh/referee/v1 referee/v1

# Apart from `lint`, since it needs every starter's toolchain.
lint-starters: $(VENV)/.lint
	$(BIN)/clang-format --dry-run --Werror sample_bots/cpp/*.cpp sample_bots/champion/*.?pp sample_bots/champion/*/*.?pp
	rustfmt --check --edition 2024 sample_bots/rust/build.rs sample_bots/rust/src/*.rs
	cd sample_bots/typescript && npx --yes prettier@3.10.3 --check src *.json
	cd sample_bots/java && mvn -q -B spotless:check
	unformatted=$$(gofmt -d sample_bots/go) && echo "$$unformatted" && test -z "$$unformatted"
	fresh=$$(mktemp -d) && trap 'rm -r "$$fresh"' EXIT && \
	  $(GENERATE_GO) --output $$fresh && diff -r $$fresh/refereepb refereepb

generate: $(VENV)/.lint
	$(PROTOC) --python_out=. --pyi_out=. --grpc_python_out=.
	$(GENERATE_GO)

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.base: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.test $(VENV)/.test-slow $(VENV)/.lint: $(VENV)/.%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[$*]"
	touch $@

PYTHON ?= python3
FILE ?=
STORE ?= $(if $(value FILE),storyforest.db,sample.db)
PORT ?= 0
NAMES ?=
KAFKA_PORT ?= 9092
REDIS_PORT ?= 6379
BIN := .venv/bin
# The tests start many processes. Each gets one thread, and keeps its bytecode for the next.
PYTEST := OMP_NUM_THREADS=1 PYTHONDONTWRITEBYTECODE= $(BIN)/pytest

.PHONY: run test quick pytest setup lint services servers bench readme

# A file's name reaches the shell as a variable, so that it stays a name whatever it holds.
run: export INPUT := $(or $(value FILE),examples/sample.jsonl)
run: export STORYFOREST_STORE := $(STORE)
run: setup
	@case "$$INPUT" in "~/"*) INPUT="$$HOME/$${INPUT#??}";; esac; $(BIN)/storyforest ingest -- "$$INPUT"
	@echo
	@$(BIN)/storyforest stories --sort size
	@for story in $$($(BIN)/storyforest stories --sort size --limit 3 2>/dev/null | grep -o '^story-[0-9]*'); do \
		echo; $(BIN)/storyforest show $$story; done
	@echo; echo "More: $(BIN)/storyforest show ID --store $$STORYFOREST_STORE"
	@if [ -t 0 ] && [ -t 1 ]; then echo "Ctrl-C stops the server."; exec $(BIN)/storyforest serve --port $(PORT); fi

test: setup servers
	@$(MAKE) --no-print-directory --jobs 2 --keep-going lint pytest

# An ingest fills numba's cache first, or each worker would compile the same loops.
# Three workers keep two cores busy, because one is often waiting for a server.
pytest: setup servers
	@$(BIN)/storyforest ingest examples/sample.jsonl --profile fast --store :memory: >/dev/null
	$(PYTEST) --numprocesses 3

quick: setup
	$(PYTEST) --numprocesses 2 -m "not (server or encoder or real_news)"

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

setup: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit("Python 3.11 or newer is needed: set PYTHON." if sys.version_info < (3, 11) else 0)'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. The first time takes a few minutes, most of them for torch."
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@

services: setup servers
	@exec $(BIN)/python -m tests.services $(KAFKA_PORT) $(REDIS_PORT)

servers:
	@sh tests/services/install.sh

readme: setup servers
	$(BIN)/python -m docs.readme

bench: setup servers
	$(BIN)/python -m benchmarks $(NAMES)

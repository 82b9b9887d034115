PYTHON ?= python3
BIN := .venv/bin
DEMO := out/demo

.PHONY: install demo test lint

install: .venv/installed

.venv/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable ".[all]"
	touch $@

demo: install
	$(BIN)/accelerate launch run_ner.py --recipe fast --num_train_epochs 5 --output_dir $(DEMO)/model --overwrite_output_dir
	$(BIN)/toponym tag $(DEMO)/model docs/demo_routes.txt -o $(DEMO)/names.jsonl
	$(BIN)/toponym convert $(DEMO)/names.jsonl --to brackets
	$(BIN)/toponym routes $(DEMO)/names.jsonl -o $(DEMO)/legs.csv
	$(BIN)/toponym report $(DEMO)/names.jsonl -o $(DEMO)/report.html
	@echo "Open $(DEMO)/report.html in a browser."

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

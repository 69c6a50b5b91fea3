PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed

.PHONY: run test lint examples reference docs bench

run: $(READY)
	@$(BIN)/rltui

test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy rltui
	$(BIN)/lint-imports

examples: $(READY)
	$(BIN)/rltui train CartPole-v1 q-learning --save example-cartpole-q-learning --force
	$(BIN)/rltui train FrozenLake8x8-v1 q-learning --save example-frozenlake-q-learning --force
	$(BIN)/rltui train MountainCar-v0 dqn --save example-mountaincar-dqn --force

reference: $(READY)
	$(BIN)/python docs/make_reference.py

docs: reference
	$(BIN)/python docs/make_recording.py

bench: $(READY)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python benchmarks/same_work.py
	$(BIN)/python benchmarks/peers.py

$(READY): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rltui needs Python 3.11 or later: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[box2d,mujoco,cluster,plots,dev]'
	$(BIN)/python -m compileall -q rltui  # pip does this for every install but an editable one.
	@touch $@

PYTHON ?= python3
BIN := .venv/bin
LOCAL := .venv-local/bin
export PATH := $(CURDIR)/.tools/bin:$(PATH)

.PHONY: test demo lint e2e real-model bench-noise bench-lines bench-compare bench-improve bench-judge bench-sampling bench-speed bench-cost bench-discovery bench-planning bench-sandbox generated announce-download

test: .venv/ready
	$(BIN)/pytest -q -n auto --dist worksteal

# --fresh, or the gate would reuse the committed answers and never wake the model.
# Drift only warns, since another CPU may round differently from the one that recorded the reports.
demo: announce-download
	@$(MAKE) --no-print-directory .venv-local/ready
	$(LOCAL)/skill-evals check evals/writing-commit-message --fresh --on-drift warn

lint: .venv/ready .tools/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/skill-evals lint
	$(BIN)/python -m scripts.lint_workflows

# These two need root, for buildah and for network namespaces.
e2e: .venv/ready .venv-local/ready .tools/system-ready .tools/ready
	$(BIN)/pytest -q -o addopts= -n 2 --dist loadgroup tests/e2e

real-model: announce-download .venv/ready .venv-local/ready .tools/system-ready .tools/ready
	$(LOCAL)/pip install -q 'transformers[serving]'
	$(BIN)/python -m tests.e2e.real_model

bench-noise: .venv/ready
	$(BIN)/python -m benchmarks.noise

bench-lines: .venv/ready
	$(BIN)/python -m benchmarks.causes
	$(BIN)/python -m benchmarks.coverage

bench-compare: .venv/ready
	$(BIN)/python -m benchmarks.comparison

bench-improve: .venv/ready
	$(BIN)/python -m benchmarks.improvement

bench-judge: .venv/ready
	$(BIN)/python -m benchmarks.judge

bench-sampling: announce-download .venv/ready .venv-local/ready
	$(BIN)/python -m benchmarks.sampling

bench-speed: .venv/ready
	$(BIN)/python -m benchmarks.speed

bench-cost: .venv/ready
	$(BIN)/python -m benchmarks.cost

bench-discovery: .venv/ready
	$(BIN)/python -m benchmarks.discovery

bench-planning: .venv/ready
	$(BIN)/python -m benchmarks.planning

bench-sandbox: .venv/ready
	$(BIN)/python -m benchmarks.sandbox

generated: .venv/ready
	$(BIN)/python -m scripts.generate

announce-download:
	@echo "The first run downloads the model (3.4 GB) and PyTorch (0.2 GB, or about 3 GB where pip takes the CUDA build)."
	@echo "The model needs about 4.5 GB of memory."

.venv/ready: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e '.[dev]'
	touch $@

# The version of torch that recorded the example's reports.
.venv-local/ready: pyproject.toml
	$(PYTHON) -m venv .venv-local
	$(LOCAL)/pip install -q --no-compile torch==2.13.0 -e '.[local]'
	touch $@

.tools/ready:
	@command -v micromamba >/dev/null || { echo "Install micromamba, which fetches actionlint and Gitea."; exit 1; }
	micromamba create -q -y -p $(CURDIR)/.tools/conda -c conda-forge actionlint=1.7.12 gitea=1.25.5
	mkdir -p .tools/bin && ln -sf ../conda/bin/actionlint ../conda/bin/gitea .tools/bin/
	touch $@

.tools/system-ready:
	apt-get update -qq
	apt-get install -qq -y --no-install-recommends buildah mmdebstrap debian-archive-keyring iproute2 time \
		fonts-liberation fonts-noto-color-emoji
	command -v chromium >/dev/null || apt-get install -qq -y --no-install-recommends chromium
	command -v npm >/dev/null || apt-get install -qq -y --no-install-recommends npm
	mkdir -p .tools && touch $@

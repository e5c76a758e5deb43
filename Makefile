# Each target installs into .venv when it needs to. `make` alone lists them.

PYTHON ?= python3
VENV ?= .venv
GPU := $(if $(shell nvidia-smi -L 2>/dev/null | grep '^GPU'),gpu)
EXTRAS ?= dev,slurm,attributions,tensorboard$(if $(GPU),$(comma)gpu)
WORKDIR ?= workdir

BIN := $(VENV)/bin
INSTALLED := $(VENV)/.installed$(GPU)

comma := ,
empty :=
# $(call flag,NAME,VALUE) is --NAME=VALUE, or nothing. A list may have commas or spaces.
flag = $(if $(2),--$(1)="$(2)")
list = $(call flag,$(1),$(subst $(empty) $(empty),$(comma),$(strip $(2))))

RUNS = --workdir="$(WORKDIR)" $(call flag,data_dir,$(DATA_DIR)) $(call flag,workers,$(WORKERS)) \
  $(call flag,epochs,$(EPOCHS)) $(FLAGS)
GRID = $(call list,datasets,$(DATASETS)) $(call flag,seeds,$(SEEDS))
DEMO = $(WORKDIR)/demo
# By default xdist leaves the files with the fewest tests for last, and those are the slowest.
PYTEST = $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=loadfile --no-loadscope-reorder
OLDEST := -m "not (long or slurm or network or browser)" tests/released tests/prob_psenn_tf/data \
  tests/prob_psenn_tf/test_estimator.py tests/prob_psenn_tf/explain tests/prob_psenn_tf/networks
TABLES := table1 table2 table3 table4

.PHONY: help install demo quick $(TABLES) figures claims compare robustness encoding ablate \
  attributions photos defects marks decisions promises benchmark gpu-check results test test-fast test-long test-browser \
  test-network test-oldest test-slurm docs lint lint-page

help:
	@sed -n 's/^## //p' $(MAKEFILE_LIST)

install $(INSTALLED): setup.py constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[$(EXTRAS)]"
	touch $(INSTALLED)

## make demo          Tables 1-4 and an explanation, on the embedded digits
demo: $(INSTALLED)
	@for table in $(TABLES); do \
	  $(BIN)/prob-psenn $$table --datasets=digits --seeds=1 --epochs=10 --psenn_epochs=40 \
	    --workdir="$(DEMO)" || exit; \
	done
	$(BIN)/prob-psenn train --epochs=60 --batch_size=32 --learning_rate=0.005 --covariance=full \
	  --workdir="$(DEMO)/model"
	$(BIN)/prob-psenn explain --checkpoint="$(DEMO)/model" --dataset=digits \
	  --output="$(DEMO)/explanation.png"

## make quick         one full-length cell of Table 1: MNIST, CNN
quick: $(INSTALLED)
	$(BIN)/prob-psenn table1 --datasets=mnist --configurations=prob_psenn_l10_cnn --seeds=1 $(RUNS)

## make table1 ... 4  the paper's tables; shrink with DATASETS, CONFIGURATIONS, SEEDS, EPOCHS
$(TABLES): $(INSTALLED)
	$(BIN)/prob-psenn $@ $(GRID) $(call list,configurations,$(CONFIGURATIONS)) $(RUNS)

## make figures       the paper's figures; shrink with FIGURES, EPOCHS
figures: $(INSTALLED)
	$(BIN)/prob-psenn figures $(call list,figures,$(FIGURES)) $(RUNS)

## make claims        the paper's claims on its prototypes and on U_E
claims: $(INSTALLED)
	$(BIN)/prob-psenn claims $(call list,datasets,$(DATASETS)) $(RUNS)

## make compare       Prob-PSENN, PSENN, SENN and a black box, side by side
compare: $(INSTALLED)
	$(BIN)/prob-psenn compare $(GRID) $(RUNS)

## make robustness    those models under attacks, noise, blur and rotation
robustness: $(INSTALLED)
	$(BIN)/prob-psenn robustness $(call list,datasets,$(DATASETS)) $(RUNS)

## make encoding      the variational encoder beside the paper's
encoding: $(INSTALLED)
	$(BIN)/prob-psenn encoding $(call flag,seeds,$(SEEDS)) $(RUNS)

## make ablate        what each change of the recommended preset is worth
ablate: $(INSTALLED)
	$(BIN)/prob-psenn ablate $(RUNS)

## make attributions  SENN beside LIME, kernel SHAP and epsilon-LRP
attributions: $(INSTALLED)
	$(BIN)/prob-psenn attributions $(RUNS)

## make photos        the photos preset beside plain classifiers, on the folders in DATASETS
photos: $(INSTALLED)
	$(BIN)/prob-psenn photos $(GRID) --workdir="$(WORKDIR)" $(FLAGS)

## make defects       regions and one class, on the folder in DATASET; FLAGS name its masks
defects: $(INSTALLED)
	$(BIN)/prob-psenn defects $(call flag,dataset,$(DATASET)) --workdir="$(WORKDIR)" $(FLAGS)

## make marks         planted marks, on the folders in DATASETS
marks: $(INSTALLED)
	$(BIN)/prob-psenn marks $(GRID) --workdir="$(WORKDIR)" $(FLAGS)

## make decisions     error rates and shortlists beside MAPIE's, on the folders in DATASETS
decisions: $(INSTALLED)
	$(BIN)/prob-psenn decisions $(GRID) --workdir="$(WORKDIR)" $(FLAGS)

## make promises      probabilities and promises on untidy, made-up data
promises: $(INSTALLED)
	$(BIN)/prob-psenn promises --workdir="$(WORKDIR)" $(call flag,workers,$(WORKERS)) $(FLAGS)

## make benchmark     speed, beside baselines
benchmark: $(INSTALLED)
	$(BIN)/prob-psenn benchmark --workdir="$(WORKDIR)" $(FLAGS)

## make gpu-check     a few minutes on a GPU: does it answer as the CPU does, and how fast?
gpu-check: $(INSTALLED)
	$(BIN)/prob-psenn gpu_check $(FLAGS)

## make results       rebuild the published tables from results/
results: $(INSTALLED)
	$(BIN)/prob-psenn results $(FLAGS)

## make test          the tests
test: $(INSTALLED)
	$(PYTEST) $(FLAGS)

## make test-fast     the tests that start no process and train little: about a minute
test-fast: $(INSTALLED)
	$(PYTEST) -m "not (slow or long or slurm or network or browser)" $(FLAGS)

## make test-long     the few tests that take half a minute or more each
test-long: $(INSTALLED)
	$(PYTEST) -m long $(FLAGS)

## make test-browser  the tests of the review page, in the Chromium and Firefox on the PATH
test-browser: $(INSTALLED)
	$(BIN)/pytest -m browser $(FLAGS)

## make test-network  the tests that download real backbones
test-network: $(INSTALLED)
	$(BIN)/pytest -m network $(FLAGS)

## make test-oldest   the quick tests, on the lowest versions that setup.py allows
test-oldest: $(INSTALLED)
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(VENV)/oldest
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python $(VENV)/oldest hypothesis psutil pytest-timeout \
	  pytest-xdist
	$(VENV)/oldest/$(subst $(BIN),bin,$(PYTEST)) $(OLDEST) $(FLAGS)

## make test-slurm    the tests that start and stop a one-node Slurm
test-slurm: $(INSTALLED)
	$(BIN)/pytest -m slurm $(FLAGS)

## make docs          the manual as a site, in build/site; a dead link fails
docs: $(INSTALLED)
	$(BIN)/mkdocs build --quiet

## make lint          ruff, mypy and the direction of imports
lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

## make lint-page     Biome and TypeScript on the review page's scripts and styles; needs npm
lint-page:
	npm install --silent --no-package-lock
	npx biome ci --error-on-warnings
	npx tsc
##
## Also: WORKERS, WORKDIR, DATA_DIR, and FLAGS for any other flag.

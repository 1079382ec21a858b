# make demo   set everything up in .venv and run a dozen simulated boards through the line
# make test   set everything up, then run the linter, the type checker and the tests

export PYTHON ?= python3
BIN := .venv/bin
DONE := .venv/.done
ROS := $(or $(ROS_DISTRO),wheels)
INTERFACES := $(shell find ros2_ws/src/pcb_inspection_msgs -type f)
MODELS := $(shell find src/pcb_inspection/models -type f -not -name '*.pyc')

.PHONY: setup demo test

setup: $(DONE)-interfaces-$(ROS) $(DONE)-models

demo: setup
	$(BIN)/pcb-inspect line --boards 12 --pictures output/demo --records output/demo/records
	@echo "To review these boards in a browser: $(BIN)/pcb-inspect review --records output/demo/records"

# A sourced ROS 2 does not search .venv for the interfaces' libraries, and its launch plug-ins refuse a current pytest.
test: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	LD_LIBRARY_PATH="$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(CURDIR)/.venv/lib" \
		$(BIN)/pytest -p no:launch_testing -p no:launch_ros

$(DONE)-python: setup.py scripts/constraints.txt scripts/requirements-dev.txt
	@scripts/setup.sh python
	@touch $@

$(DONE)-models: $(MODELS) | $(DONE)-python
	@scripts/setup.sh models
	@touch $@

$(DONE)-ros-$(ROS): scripts/requirements-ros-wheels.txt scripts/adapt_ros_wheels.py | $(DONE)-python
	@scripts/setup.sh ros
	@touch $@

$(DONE)-interfaces-$(ROS): $(INTERFACES) $(DONE)-ros-$(ROS)
	@scripts/setup.sh interfaces
	@rm -f $(DONE)-interfaces-*
	@touch $@

# make demo    set up .venv, and run a dozen simulated boards through the line
# make test    add what the tests need, then run the linters, the type checker and the tests
# make quick   the same without the slow tests
# make lock    move scripts/requirements/lock.txt to the latest releases; needs uv

export PYTHON
export VENV := .venv
export ROS_WHEELS := jazzy
BIN := $(VENV)/bin
DONE := $(VENV)/.done
ROS := $(or $(ROS_DISTRO),wheels-$(ROS_WHEELS))
GPU := $(shell nvidia-smi --list-gpus 2>/dev/null | grep -q '^GPU' && echo $(DONE)-gpu)
INTERFACES := $(shell find ros2_ws/src/pcb_inspection_msgs -type f)
REQUIREMENTS := scripts/requirements

.PHONY: setup demo test quick lock

setup: $(DONE)-interfaces-$(ROS) $(GPU)

demo: setup
	$(BIN)/pcb-inspect line --boards 12 --pictures output/demo --records output/demo/records
	@echo "To review these boards in a browser: $(BIN)/pcb-inspect review --records output/demo/records"

quick: CHOICE := -m 'not slow'

# A sourced ROS 2 does not search .venv for the interfaces' libraries, and its launch plug-ins refuse a current pytest.
test quick: setup $(DONE)-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	LD_LIBRARY_PATH="$${LD_LIBRARY_PATH:+$$LD_LIBRARY_PATH:}$(abspath $(VENV))/lib" \
		$(BIN)/pytest -p no:launch_testing -p no:launch_ros --numprocesses 2 --dist loadgroup $(CHOICE) $(TESTS)

lock:
	uv pip compile setup.py $(addprefix $(REQUIREMENTS)/,colcon.txt test.txt) --all-extras --universal --upgrade --quiet \
		--python-version 3.12 --no-annotate --custom-compile-command 'make lock' --output-file $(REQUIREMENTS)/lock.txt

$(DONE)-python: setup.py $(REQUIREMENTS)/lock.txt $(REQUIREMENTS)/colcon.txt
	@scripts/setup.sh python
	@touch $@

$(DONE)-gpu: $(DONE)-python
	@scripts/setup.sh gpu
	@touch $@

$(DONE)-tests: $(REQUIREMENTS)/test.txt $(DONE)-python
	@scripts/setup.sh tests
	@touch $@

$(DONE)-ros-$(ROS): $(REQUIREMENTS)/ros-$(ROS_WHEELS).txt scripts/adapt_ros_wheels.py | $(DONE)-python
	@scripts/setup.sh ros
	@touch $@

$(DONE)-interfaces-$(ROS): $(INTERFACES) $(DONE)-ros-$(ROS)
	@scripts/setup.sh interfaces
	@rm -f $(DONE)-interfaces-*
	@touch $@

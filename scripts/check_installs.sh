#!/usr/bin/env bash
# Check the committed code as users install it: with colcon, and with no ROS from a wheel and from a git URL.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$root" "$scratch/clone"

echo "Building both packages with colcon ..."
(
  cd "$scratch/clone/ros2_ws"
  export AMENT_PREFIX_PATH=${AMENT_PREFIX_PATH:-$root/.venv} CMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH:-$root/.venv}
  PATH=$root/.venv/bin:$PATH colcon build --cmake-args -DBUILD_TESTING=OFF >build.log 2>&1 || {
    cat build.log
    exit 1
  }
  test -f install/pcb_inspection_msgs/share/pcb_inspection_msgs/msg/InspectionResult.msg
  test -f install/pcb_inspection/share/pcb_inspection/launch/line.launch.py
  test -x install/pcb_inspection/lib/pcb_inspection/inspector_node
)

cd "$scratch"
unset PYTHONPATH
"${PYTHON:-python3}" -m venv venv
pip() { venv/bin/pip --quiet --disable-pip-version-check "$@"; }

expect_exit() {
  local expected=$1 code=0
  shift
  "$@" >output 2>&1 || code=$?
  [ "$code" = "$expected" ] || {
    cat output
    echo "$* exited with $code, not $expected"
    exit 1
  }
}

try_the_commands() {
  expect_exit 0 venv/bin/pcb-inspect simulate "$1" --camera small --good 5 --boards 2
  expect_exit 0 venv/bin/pcb-inspect teach "$1/golden" --out "$1/recipe"
  expect_exit 1 venv/bin/pcb-inspect inspect "$1/recipe" "$1/images/board_0001.png"
  grep -Eq 'component_|lifted_pin|solder_bridging|dirt' output # only the shipped weights give names
  expect_exit 0 venv/bin/pcb-inspect inspect "$1/recipe" "$1/images/board_0002.png"
  expect_exit 2 venv/bin/pcb-inspect line --camera zivid
  grep -q 'needs ROS 2' output
}

echo "Installing from a wheel ..."
pip wheel --no-deps --wheel-dir wheels ./clone
pip install --constraint "$root/scripts/constraints.txt" wheels/*.whl
try_the_commands from_wheel

echo "Installing from a git URL ..."
pip uninstall --yes pcb_inspection
pip install "git+file://$root"
try_the_commands from_git
echo "All three installs work."

#!/usr/bin/env bash
# Check the committed code as users install it: with colcon, and with no ROS from a wheel and from a git URL.
# Run it after `make test`, whose .venv it needs for colcon and torch.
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

try_an_own_model() {
  tar --extract --file "$root/tests/fixtures/release-0.1.0.tar.xz" --directory "$1" models/own
  local teach=(venv/bin/pcb-inspect teach "$1/golden" --model "$1/models/own" --out "$1/own")
  local inspect=(venv/bin/pcb-inspect inspect "$1/own" "$1/images/board_0001.png")
  expect_exit 0 "${teach[@]}"
  expect_exit 2 "${inspect[@]}"
  grep -q 'pcb-inspect export' output
  expect_exit 0 "$root/.venv/bin/pcb-inspect" export "$1/models/own"
  expect_exit 1 "${inspect[@]}"
}

for version in 3.12 "$(<"$root/.python-version")"; do
  echo "Installing from a wheel, on Python $version ..."
  python=$("$root/scripts/find_python.sh" "$version")
  "$python" -m venv --clear venv
  [ -d wheels ] || pip wheel --no-deps --wheel-dir wheels ./clone
  pip install --constraint "$root/scripts/requirements/lock.txt" wheels/*.whl
  expect_exit 1 venv/bin/python -c 'import torch'
  try_the_commands "from_wheel_$version"
  try_an_own_model "from_wheel_$version"
done

echo "Installing from a git URL ..."
pip uninstall --yes pcb_inspection
pip install "git+file://$root"
try_the_commands from_git
echo "All installs work."

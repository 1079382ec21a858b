# The parameters that are most often changed, at their defaults. docs/ros.md lists them all.
# Copy this file and give it to the line as params:=FILE or --params FILE.

/**/inspector:
  ros__parameters:
    device: auto
    depth_scale_m: 0.0
    undistort: true
    pairing: stamp
    pair_tolerance_s: 0.05
    depth_timeout_s: 7.0
    color_timeout_s: 10.0
    free_running: false
    queue_size: 32

/**/camera:
  ros__parameters:
    period_s: 1.0
    triggered: false

/**/cell:
  ros__parameters:
    robot_timeout_s: 30.0

/**/robot_sim:
  ros__parameters:
    cycle_s: 0.6

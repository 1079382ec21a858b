# colcon does not look inside a package for others, so name the interfaces' folder too.
build:
  base-paths: [., ros2_ws/src]

# Mech-Eye, with mecheye_ros2_interface. Not tried on hardware.
# Colour and depth are captured by separate services and stamped apart, so publish a board id before calling both.
# The driver does not say the depth map's unit, which is therefore recognised from the values. Its one camera_info
# topic serves both cameras, and is left out. On a model whose colour camera has its own viewpoint, publish a
# CameraInfo for each and set color_from_depth.

/**/inspector:
  ros__parameters:
    color_topic: /mechmind/color_image
    depth_topic: /mechmind/depth_map
    pairing: trigger
    depth_timeout_s: 10.0
    trigger_service: ""
    refuse_repeated_depth: true

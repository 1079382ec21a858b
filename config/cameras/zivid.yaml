# Zivid, with zivid-ros in its default namespace. Not tried on hardware.
# Colour is rgba8 and depth is float metres, with one stamp and one viewpoint.
# The driver's colour is linear by default: set its color_space to srgb.

/**/inspector:
  ros__parameters:
    color_topic: /color/image_color
    color_info_topic: /color/camera_info
    depth_topic: /depth/image
    trigger_service: /capture
    refuse_repeated_depth: true

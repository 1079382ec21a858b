# Photoneo, with PhoXi-ROS-API in its default namespace. Not tried on hardware.
# The texture has the depth map's viewpoint and stamp. Depth is float millimetres.
# Trigger it through the driver's own trigger_frame service.

/**/inspector:
  ros__parameters:
    color_topic: /texture
    color_info_topic: /frame_info/current_camera
    depth_topic: /depth
    depth_scale_m: 0.001
    trigger_service: ""
    refuse_repeated_depth: true

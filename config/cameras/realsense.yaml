# RealSense, with realsense-ros and align_depth.enable:=true enable_sync:=true. Not tried on hardware.
# It streams, so a board is inspected on each board id or inspect_board goal.
# Its depth comes in whole millimetres, which cannot show a lifted pin. To inspect colour alone, set depth_topic to "".

/**/inspector:
  ros__parameters:
    color_topic: /camera/camera/color/image_raw
    color_info_topic: /camera/camera/color/camera_info
    depth_topic: /camera/camera/aligned_depth_to_color/image_raw
    free_running: true
    pair_tolerance_s: 0.02
    trigger_service: ""
    refuse_repeated_depth: true

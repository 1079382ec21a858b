# Where the board lay.

bool found                # false: nothing below is set
float32[2] center_px      # in the colour image as it was published
float32 rotation_deg      # from the golden board, anticlockwise as seen in the image, -180 to 180
bool metric               # false: the scale is not known, and in_camera is not set
geometry_msgs/Pose in_camera  # the board's centre in the camera's optical frame, in metres; z is 0 without depth

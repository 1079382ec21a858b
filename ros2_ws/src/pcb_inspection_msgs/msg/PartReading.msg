# One part, against the mean of the taught boards and along the placement file's axes. NaN is not measured.

string designator
uint16 unit                 # from 1, on a panel
bool measured               # false: it was not found, and may or may not be missing
bool missing
float32 offset_x_mm
float32 offset_y_mm
float32 rotation_deg        # anticlockwise, as the camera sees it
float32 height_mm           # of its top, over the board
float32 height_change_mm
float32 tilt_deg
float32 overhang_percent    # of the worst terminal's width, beside its land
string[] pins               # of its leads; empty where no file tells them
float32[] lifts_mm

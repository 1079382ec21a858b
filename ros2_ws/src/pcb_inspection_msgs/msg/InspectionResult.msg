# The one verdict on one board. Treat anything but PASS as not passed.

string PASS=pass
string FAIL=fail
string ERROR=error

std_msgs/Header header    # the colour image's; the time of the result if there was no image
uint64 sequence           # counts the inspector's results from 1, so a gap shows a result that was missed
string id                 # of the board's record
string previous_id        # of this station's record before it, even from an earlier run
string station
string board_id           # from the board_id topic, the inspect_board goal or the code on the board; may be empty
int64[] announced_ns      # when each board_id message for this board was published
int64 seen_ns             # when its first message of any kind was
string verdict
string reason             # a code such as defects, no_board or depth_missing; empty for a pass
string message            # the reason in words
Defect[] defects
Defect[] tolerated        # measured, and within the recipe's limits
PartReading[] parts
string[] units            # on a panel, each unit's verdict, or skipped for a bad mark
BoardPose pose
bool has_pick_pose        # false when the board was not found, or the scale is not known
geometry_msgs/PoseStamped pick_pose  # the recipe's pick point: in the robot's frame if calibrated, else the camera's
string calibration_id     # empty without a calibration that fits
string recipe_name
string recipe_id
string model_id
StageTime[] timings       # the core's stages and its total; also queue and decode before them, and record after
bool simulated            # the frames came from the simulator

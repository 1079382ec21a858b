# The one verdict on one board. Treat anything but PASS as not passed.

string PASS=pass
string FAIL=fail
string ERROR=error

std_msgs/Header header    # the colour image's; the time of the result if there was no image
uint64 sequence           # counts the inspector's results from 1, so a gap shows a result that was missed
string board_id           # from the board_id topic or the inspect_board goal; empty if there was none
string verdict
string reason             # a code such as defects, no_board or depth_missing; empty for a pass
string message            # the reason in words
Defect[] defects
BoardPose pose
string recipe_name
string recipe_id
string model_id
StageTime[] timings       # the core's stages and its total; also queue and decode, which come before them
bool simulated            # the frames came from the simulator

# One defect. A length that is not known is NaN.

string label                # such as short, lifted_pin or anomaly
float32 score               # 0 to 1
float32[4] box_xyxy         # left, top, right, bottom, in pixels of the colour image as it was published
float32[4] golden_box_xyxy  # the same place in the recipe's golden image
float32[2] center_mm        # from the golden image's top left corner, x to the right and y down
float32[2] size_mm          # width and height
float32 height_change_mm    # against the golden board, positive upwards
float64[3] position_m       # in the frame of pick_pose; NaN without a calibration
string designator           # from the recipe's placement file; may be empty
string pin
string note                 # what was measured, and its limit
float32 loss_percent        # of a bare board's conductor width or spacing
uint16 view                 # from 1, where the recipe has several: the image that box_xyxy is in
uint16 unit                 # from 1, on a panel

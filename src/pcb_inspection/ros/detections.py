"""Results as vision_msgs, for tools that know those. Import it only where vision_msgs is installed."""

from pcb_inspection_msgs.msg import Defect, InspectionResult
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesis, ObjectHypothesisWithPose


def detections_message(result: InspectionResult) -> Detection2DArray:
    return Detection2DArray(header=result.header, detections=[_detection(defect, result) for defect in result.defects])


def _detection(defect: Defect, result: InspectionResult) -> Detection2D:
    hypothesis = ObjectHypothesis(class_id=defect.label, score=defect.score)
    detection = Detection2D(header=result.header, results=[ObjectHypothesisWithPose(hypothesis=hypothesis)])
    x1, y1, x2, y2 = map(float, defect.box_xyxy)
    box = detection.bbox
    box.center.position.x, box.center.position.y = (x1 + x2) / 2, (y1 + y2) / 2
    box.size_x, box.size_y = x2 - x1, y2 - y1
    return detection

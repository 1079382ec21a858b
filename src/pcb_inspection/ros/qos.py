"""The qualities of service that the nodes share."""

from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

# A subscription with a depth would overwrite unread messages without a word.
EVERY_MESSAGE = QoSProfile(history=HistoryPolicy.KEEP_ALL)
EVERY_ARRIVAL = QoSProfile(history=HistoryPolicy.KEEP_ALL, reliability=ReliabilityPolicy.BEST_EFFORT)
# A publisher that kept all would let one stuck subscriber stop the line.
RESULTS = QoSProfile(depth=400)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

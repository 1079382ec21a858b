"""The qualities of service that the nodes share."""

from rclpy.qos import DurabilityPolicy, HistoryPolicy, QoSProfile, ReliabilityPolicy

# A subscription with a depth would overwrite unread messages without a word.
EVERY_MESSAGE = QoSProfile(history=HistoryPolicy.KEEP_ALL)
EVERY_ARRIVAL = QoSProfile(history=HistoryPolicy.KEEP_ALL, reliability=ReliabilityPolicy.BEST_EFFORT)
# A publisher that kept all would let one stuck subscriber stop the line.
RESULTS = QoSProfile(depth=400)
# Nodes that start together may find each other only after the first board. Volatile subscribers get no history.
KEPT_RESULTS = QoSProfile(depth=400, durability=DurabilityPolicy.TRANSIENT_LOCAL)
EVERY_KEPT = QoSProfile(history=HistoryPolicy.KEEP_ALL, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)

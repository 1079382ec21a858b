"""From camera messages to captures, with no ROS: a message is any object with the fields of its sensor_msgs type."""

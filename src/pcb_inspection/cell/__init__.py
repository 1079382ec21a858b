"""The inspection station and the routing of boards to bins, with no ROS."""

<?xml version="1.0"?>
<package format="3">
  <name>pcb_inspection</name>
  <version>0.2.0</version>
  <description>Golden-board inspection of circuit boards from colour and depth, for ROS 2</description>
  <maintainer email="maintainers@users.noreply.pcbinspection.example">Pcbinspection maintainers</maintainer>
  <license>AGPL-3.0-only</license>

  <!-- The Python libraries are listed in setup.py and come from pip: see docs/install.md. -->
  <exec_depend>action_msgs</exec_depend>
  <exec_depend>builtin_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>launch</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>pcb_inspection_msgs</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <exec_depend>rviz2</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>std_srvs</exec_depend>
  <exec_depend>vision_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>

  <export>
    <build_type>ament_python</build_type>
  </export>
</package>

<?xml version="1.0"?>
<package format="3">
  <name>pcb_inspection_msgs</name>
  <version>0.2.0</version>
  <description>Messages, services and actions of pcb_inspection</description>
  <maintainer email="maintainers@users.noreply.pcbinspection.example">Pcbinspection maintainers</maintainer>
  <license>AGPL-3.0-only</license>

  <buildtool_depend>ament_cmake</buildtool_depend>
  <buildtool_depend>rosidl_default_generators</buildtool_depend>

  <depend>action_msgs</depend>
  <depend>builtin_interfaces</depend>
  <depend>geometry_msgs</depend>
  <depend>std_msgs</depend>

  <exec_depend>rosidl_default_runtime</exec_depend>

  <member_of_group>rosidl_interface_packages</member_of_group>

  <export>
    <build_type>ament_cmake</build_type>
  </export>
</package>

<?xml version="1.0" encoding="UTF-8"?>
<!--
  For Fast DDS 2, as in ROS 2 Jazzy.
  Shared memory that holds three 24 MP frames. With Fast DDS's own 512 kB, large frames are slow when reliable and
  lost when best-effort. The line's nodes apply this file themselves. Give it to your camera's
  driver as well: export FASTRTPS_DEFAULT_PROFILES_FILE=/path/to/fastdds.xml
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_frames</transport_id>
      <type>SHM</type>
      <segment_size>268435456</segment_size>
      <port_queue_capacity>8192</port_queue_capacity>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <!--
        Nodes announce their topics in bursts, which overflow the usual 208 kB on a busy machine. A publisher then learns
        of a subscriber late, and what it sent meanwhile is lost. Linux grants at most net.core.rmem_max.
      -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="pcb_inspection" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_frames</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <!-- Otherwise the small built-in segment is the one that gets used. -->
      <useBuiltinTransports>false</useBuiltinTransports>
    </rtps>
  </participant>
  <!-- What is lost all the same is sent again after the next heartbeat, which by default takes up to 3 s. -->
  <data_writer profile_name="quick_repair" is_default_profile="true">
    <times>
      <heartbeatPeriod>
        <sec>0</sec>
        <nanosec>100000000</nanosec>
      </heartbeatPeriod>
    </times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_writer>
</profiles>

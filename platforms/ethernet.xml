<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- A rack of 32 hosts with 32 cores each, on one 25 Gbps Ethernet switch. Typical figures, not measured ones. -->
<platform version="4.1">
  <cluster id="rack" prefix="node-" suffix="" radical="0-31" core="32" speed="10Gf" bw="25Gbps" lat="1.5us"
           sharing_policy="SPLITDUPLEX"/>
</platform>

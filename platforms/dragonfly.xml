<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 1024 hosts with 64 cores each: 16 groups of 16 routers with 4 hosts, at 200 Gbps, and 4 cables between
     any two groups. Typical figures, not measured ones. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="dragonfly" prefix="node-" suffix="" radical="0-1023" core="64" speed="10Gf" bw="200Gbps" lat="0.3us"
             topology="DRAGONFLY" topo_parameters="16,4;1,1;16,1;4" sharing_policy="SPLITDUPLEX"/>
  </zone>
</platform>

<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 512 hosts with 16 cores each, in a torus of 8 x 8 x 8 with 50 Gbps links. Typical figures, not measured ones. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="torus" prefix="node-" suffix="" radical="0-511" core="16" speed="10Gf" bw="50Gbps" lat="0.1us"
             topology="TORUS" topo_parameters="8,8,8" sharing_policy="SPLITDUPLEX"/>
  </zone>
</platform>

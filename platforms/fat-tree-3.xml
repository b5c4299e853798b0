<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 4000 hosts with 64 cores each, on a full fat tree of three levels: 10 pods of 20 leaves with 20 hosts, from
     40-port switches at 200 Gbps. Typical figures, not measured ones. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="tree" prefix="node-" suffix="" radical="0-3999" core="64" speed="10Gf" bw="200Gbps" lat="0.2us"
             topology="FAT_TREE" topo_parameters="3;20,20,10;1,20,20;1,1,1" sharing_policy="SPLITDUPLEX"/>
  </zone>
</platform>

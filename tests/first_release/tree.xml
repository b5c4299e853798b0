<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- 8 hosts: 4 leaves with 2 hosts and 2 links up; 2 spines. -->
<platform version="4.1"><zone id="site" routing="Full">
  <cluster id="tree" prefix="node-" suffix="" radical="0-7" core="2" speed="10Gf"
           bw="12.5GBps" lat="300ns" sharing_policy="SPLITDUPLEX"
           topology="FAT_TREE" topo_parameters="2;2,4;1,2;1,1"/>
</zone></platform>

<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts like CoolMUC-2's at LRZ, for the profile coolmuc2: 28 cores, and FDR InfiniBand with 1.7 us one way.
     The one non-blocking switch, the number of hosts and their speed are assumptions. -->
<platform version="4.1">
  <cluster id="coolmuc2" prefix="node-" suffix="" radical="0-383" core="28" speed="10Gf" bw="54.5Gbps" lat="0.85us"
           sharing_policy="SPLITDUPLEX"/>
</platform>

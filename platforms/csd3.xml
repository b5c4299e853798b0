<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts like CSD3's at Cambridge, for the profile csd3: two Cascade Lake processors, and 100 Gb/s InfiniBand.
     `rmasim calibrate` fitted the links. Nothing was measured inside a host: those figures are what Intel's Memory
     Latency Checker gave on another Cascade Lake host (Geert Jan Bex, github.com/gjbex/Code-optimization).
     The one non-blocking switch, the number of hosts and their speed are assumptions. -->
<platform version="4.1">
  <cluster id="csd3" prefix="node-" suffix="" radical="0-1023" core="56" speed="10Gf"
           bw="12.2788GBps" lat="0.38145us" sharing_policy="SPLITDUPLEX">
    <prop id="rmasim.sockets" value="2"/>
    <prop id="rmasim.cache-size" value="38.5MiB"/>
    <prop id="rmasim.cache-latency" value="49ns"/>
    <prop id="rmasim.cross-socket-latency" value="116ns"/>
    <prop id="rmasim.memory-bandwidth" value="188GBps"/>
    <prop id="rmasim.socket-bandwidth" value="34GBps"/>
  </cluster>
</platform>

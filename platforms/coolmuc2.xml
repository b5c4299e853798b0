<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts like CoolMUC-2's at LRZ, for the profile coolmuc2: 28 cores, and FDR InfiniBand with 1.7 us one way.
     The latencies of a cache line are what a lock costs more when another rank had it last: 70 to 90 ns a line.
     The one non-blocking switch, the number of hosts and their speed are assumptions. -->
<platform version="4.1">
  <cluster id="coolmuc2" prefix="node-" suffix="" radical="0-383" core="28" speed="10Gf" bw="54.5Gbps" lat="0.85us"
           sharing_policy="SPLITDUPLEX">
    <prop id="rmasim.sockets" value="2"/>
    <prop id="rmasim.cache-size" value="35MiB"/>
    <prop id="rmasim.cache-latency" value="70ns"/>
    <prop id="rmasim.cross-socket-latency" value="90ns"/>
    <prop id="rmasim.socket-latency" value="80ns"/>
  </cluster>
</platform>

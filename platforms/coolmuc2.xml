<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts like CoolMUC-2's at LRZ, for the profile coolmuc2: 28 cores, and FDR InfiniBand with 1.84 us one way.
     A lock costs 62 to 89 ns more for each cache line that another rank had last. The measurements do not tell
     the distances inside a host apart, so all have one latency.
     The one non-blocking switch, the number of hosts and their speed are assumptions. -->
<platform version="4.1">
  <cluster id="coolmuc2" prefix="node-" suffix="" radical="0-383" core="28" speed="10Gf" bw="54.5Gbps" lat="0.92us"
           sharing_policy="SPLITDUPLEX">
    <prop id="rmasim.sockets" value="2"/>
    <prop id="rmasim.cache-size" value="35MiB"/>
    <prop id="rmasim.cache-latency" value="75ns"/>
    <prop id="rmasim.numa-latency" value="75ns"/>
    <prop id="rmasim.socket-latency" value="75ns"/>
    <prop id="rmasim.cross-socket-latency" value="75ns"/>
  </cluster>
</platform>

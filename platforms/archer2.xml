<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Hosts like ARCHER2's at EPCC, for the profile archer2: two AMD EPYC 7742, and Slingshot. The sockets, NUMA domains
     and caches are the processor's. `rmasim calibrate` fitted the links, and the hosts' latencies and bandwidths.
     The one non-blocking switch, the number of hosts and their speed are assumptions. -->
<platform version="4.1">
  <cluster id="archer2" prefix="node-" suffix="" radical="0-1023" core="128" speed="10Gf"
           bw="11.3463GBps" lat="1.19us" sharing_policy="SPLITDUPLEX">
    <prop id="rmasim.sockets" value="2"/>
    <prop id="rmasim.numa-domains" value="4"/>
    <prop id="rmasim.caches" value="4"/>
    <prop id="rmasim.cache-size" value="16MiB"/>
    <prop id="rmasim.cache-latency" value="45.22ns"/>
    <prop id="rmasim.numa-latency" value="114.1ns"/>
    <prop id="rmasim.socket-latency" value="120.8ns"/>
    <prop id="rmasim.cross-socket-latency" value="222.1ns"/>
    <prop id="rmasim.lines-in-flight" value="32"/>
    <prop id="rmasim.cache-bandwidth" value="77.98GBps"/>
    <prop id="rmasim.memory-bandwidth" value="161.3GBps"/>
  </cluster>
</platform>

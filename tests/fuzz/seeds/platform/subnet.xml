<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Written by `rmasim platform import`.
     Assumed: a host under several switches has a port on each: 1 host, such as n2.
     Assumed: every cable carries 100 Gbps each way.
     Assumed: the tree never tapers: each switch has as much bandwidth up as down, in parallel cables.
     Assumed: a cable with its switch takes 300 ns.
     Assumed: 3 hosts have one core.
     Assumed: static routes are those of OpenSM's ftree.
     Assumed: a rank uses one port, and a host's ranks take its ports in turn. -->
<platform version="4.1">
  <zone id="cluster" routing="DijkstraCache">
    <prop id="rmasim.routing" value="ftree"/>
    <host id="n1" core="1" speed="10Gf"/>
    <host id="n2" core="1" speed="10Gf"/>
    <host id="n3" core="1" speed="10Gf"/>
    <router id="a"/>
    <router id="b"/>
    <router id="t"/>
    <link id="n1/1" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"><prop id="rmasim.ports" value="1,2"/></link>
    <link id="n2/1" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"></link>
    <link id="n2/2" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"></link>
    <link id="n3/1" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"></link>
    <link id="a/1" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"></link>
    <link id="a/2" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"><prop id="rmasim.beside" value="a/1"/></link>
    <link id="b/1" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"></link>
    <link id="b/2" bandwidth="12.5GBps" latency="300ns" sharing_policy="SPLITDUPLEX"><prop id="rmasim.beside" value="b/1"/></link>
    <route src="n1" dst="a"><link_ctn id="n1/1" direction="UP"/></route>
    <route src="n2" dst="a"><link_ctn id="n2/1" direction="UP"/></route>
    <route src="n2" dst="b"><link_ctn id="n2/2" direction="UP"/></route>
    <route src="n3" dst="b"><link_ctn id="n3/1" direction="UP"/></route>
    <route src="a" dst="t"><link_ctn id="a/1" direction="UP"/></route>
    <route src="b" dst="t"><link_ctn id="b/1" direction="UP"/></route>
  </zone>
</platform>

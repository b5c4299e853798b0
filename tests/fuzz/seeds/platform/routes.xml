<platform version="4.1">
  <config><prop id="network/model" value="CM02"/></config>
  <zone id="z" routing="Floyd">
    <host id="a" speed="1Gf,2Gf" pstate="1" core="2" speed_file="series"><prop id="p" value="v"/></host>
    <host id="b" speed="1Gf"/>
    <router id="r"/>
    <link id="l" bandwidth="1GBps" latency="1us" sharing_policy="SPLITDUPLEX"/>
    <link id="m" bandwidth="1GBps" latency="1us" sharing_policy="FATPIPE" latency_file="series"/>
    <route src="a" dst="r"><link_ctn id="l" direction="UP"/></route>
    <route src="r" dst="b" symmetrical="YES"><link_ctn id="m"/></route>
    <trace id="t" periodicity="2">0 1
1 0.5</trace>
    <trace_connect kind="SPEED" trace="t" element="b"/>
  </zone>
</platform>

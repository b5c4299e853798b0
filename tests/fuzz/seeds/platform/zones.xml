<platform version="4.1">
  <zone id="all" routing="Vivaldi">
    <peer id="p" speed="1Gf" bw_in="1GBps" bw_out="1GBps" coordinates="1 2 3"/>
    <zone id="s" routing="Cluster">
      <host id="a" speed="1Gf"/>
      <link id="u" bandwidth="1GBps" latency="1us"/>
      <host_link id="a" up="u" down="u"/>
      <cabinet id="c" prefix="c" suffix="" radical="1-2" speed="1Gf" bw="1GBps" lat="1us"/>
      <backbone id="b" bandwidth="1GBps" latency="1us"/>
    </zone>
  </zone>
</platform>

<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="all" routing="Full">
    <cluster id="a" prefix="a" suffix="" radical="0-1,4" core="2" speed="1Gf" bw="1GBps" lat="1us" bb_bw="2GBps" bb_lat="1us" router_id="ra"/>
    <cluster id="b" prefix="b" suffix="" radical="0-3" speed="1Gf" bw="1GBps" lat="1us" router_id="rb"/>
    <link id="l" bandwidth="1GBps" latency="1us"/>
    <zoneRoute src="a" dst="b" gw_src="ra" gw_dst="rb"><link_ctn id="l"/></zoneRoute>
  </zone>
</platform>

<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- An old cluster and a new one, joined by one 100 Gbps link. Typical figures, not measured ones. -->
<platform version="4.1">
  <zone id="site" routing="Full">
    <cluster id="new" prefix="new-" suffix="" radical="0-31" core="64" speed="20Gf" bw="200Gbps" lat="0.5us"
             router_id="new-router"/>
    <cluster id="old" prefix="old-" suffix="" radical="0-63" core="16" speed="10Gf" bw="56Gbps" lat="0.7us"
             router_id="old-router"/>
    <link id="corridor" bandwidth="100Gbps" latency="2us" sharing_policy="SPLITDUPLEX"/>
    <zoneRoute src="new" dst="old" gw_src="new-router" gw_dst="old-router">
      <link_ctn id="corridor" direction="UP"/>
    </zoneRoute>
  </zone>
</platform>

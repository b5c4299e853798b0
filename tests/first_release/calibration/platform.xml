<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Written by `rmasim calibrate`, for use with the profile that it wrote too. The links are fitted.
     The one non-blocking switch, and the hosts' number, cores and speed, are assumptions. -->
<platform version="4.1">
  <cluster id="calibrated" prefix="node-" suffix="" radical="0-7" core="1" speed="10Gf"
           bw="2GBps" lat="1.3005us" sharing_policy="SPLITDUPLEX"/>
</platform>

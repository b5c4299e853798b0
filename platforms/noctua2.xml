<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Written by `rmasim calibrate`, for use with the profile noctua2. The links are fitted.
     The one non-blocking switch, and the hosts' number, cores and speed, are assumptions. -->
<platform version="4.1">
  <cluster id="noctua2" prefix="node-" suffix="" radical="0-1023" core="1" speed="10Gf"
           bw="12.3038GBps" lat="0.698us" sharing_policy="SPLITDUPLEX"/>
</platform>

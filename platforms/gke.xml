<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- Written by `rmasim calibrate`, for use with the profile gke. The links are fitted.
     The one non-blocking switch, and the hosts' number, cores and speed, are assumptions. -->
<platform version="4.1">
  <cluster id="gke" prefix="node-" suffix="" radical="0-1023" core="1" speed="10Gf"
           bw="1.2675GBps" lat="12.295us" sharing_policy="SPLITDUPLEX"/>
</platform>

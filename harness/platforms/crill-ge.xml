<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<!-- The Crill cluster on Gigabit Ethernet. docs/simulation.md gives the source of each figure.
     A message crosses two links, so each has half the latency. -->
<platform version="4.1">
  <config>
    <prop id="smpi/bw-factor" value="0:1"/>
    <prop id="smpi/lat-factor" value="0:1"/>
  </config>
  <cluster id="crill" prefix="crill-" suffix="" radical="1-16" core="48" speed="1Gf"
           bw="117.7MBps" lat="17.5us" sharing_policy="SPLITDUPLEX" loopback_bw="3GBps" loopback_lat="0.5us"/>
</platform>

"""Every feature through every interface, at every size: time and peak memory. Linux only."""

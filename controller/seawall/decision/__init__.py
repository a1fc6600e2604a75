"""Every scaling rule, with no I/O and no clock. The controller and the simulator both drive `fleet.Fleet`."""

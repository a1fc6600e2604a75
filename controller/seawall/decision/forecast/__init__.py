"""What a signal's past says about the load that is coming."""

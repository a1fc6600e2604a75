"""A fleet as companies have it: pods, counters, breakers, regular expressions, a 15 s scrape and a week of history."""

"""Runs `seawall` with a wall clock of its own. SIGUSR1 puts it a day forward, and SIGUSR2 two days back."""

import signal
import time

import time_machine

from seawall.cli import main

DAY = 86_400

if __name__ == "__main__":
    with time_machine.travel(time.time()) as clock:
        signal.signal(signal.SIGUSR1, lambda *_: clock.shift(DAY))
        signal.signal(signal.SIGUSR2, lambda *_: clock.shift(-2 * DAY))
        main()

"""What an operator asks and does: status, explain, report, pin and pause."""

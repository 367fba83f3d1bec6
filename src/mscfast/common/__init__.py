"""What every package needs, written once: errors, checks, seeds, threads, outputs and long runs."""

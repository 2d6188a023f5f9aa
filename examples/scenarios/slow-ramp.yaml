# Load climbs for ten minutes, then falls back. It offers about 90 million rows.
# Set the peak above what `simulate --ramp` finds, to cross the cliff.
rate: 10000
duration: 12m
events:
  - ramp: {at: 30s, for: 10m, rate: 300000}
  - ramp: {at: 10m30s, rate: 10000}

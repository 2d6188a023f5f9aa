# Every site loses its uplink for a minute, and all come back at once.
sites: 10
connections: per_gateway
writers: 50
rate: 10000
duration: 3m
events:
  - outage: {at: 30s, for: 1m, replay_rate: 10000}

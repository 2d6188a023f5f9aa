# Every kind of fault, at a load that a laptop can take.
seed: 7
sites: 20
devices: 10000
writers: 4
rate: 5000
duration: 2m
events:
  - dropped_frames: {at: 5s, for: 20s, site: s-002, share: 20%}
  - outage: {at: 10s, site: s-017, replay_rate: 2000}
  - dying_device: {at: 15s, for: 30s, device: 42}
  - clock_skew: {at: 20s, for: 30s, site: s-005, by: 10m}
  - bad_rows: {at: 30s, for: 10s, site: s-009, share: 1%}
  - reconnect: {at: 50s, site: s-017}
  - burst: {at: 70s, for: 5s, rate: 30000}
  - ramp: {at: 80s, for: 30s, rate: 15000}

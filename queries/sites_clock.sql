-- The server's time, and whether its insert counters can be used as hints.
SELECT (date_part('epoch', clock_timestamp()) * 1000)::int8 AS now,
       (date_part('epoch', pg_postmaster_start_time()) * 1000)::int8 AS started_at,
       pg_is_in_recovery() AS standby,
       current_setting('track_counts')::bool AS counting

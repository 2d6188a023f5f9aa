-- When autovacuum takes on each part, by its own storage options or else the server's.
-- $1: the parts' oids.
SELECT c.oid,
       least(coalesce(o.base, current_setting('autovacuum_vacuum_threshold')::float8)
               + coalesce(o.scale, current_setting('autovacuum_vacuum_scale_factor')::float8) * greatest(c.reltuples, 0),
             -- PostgreSQL 18 has a cap, which -1 turns off.
             nullif(coalesce(o.cap, current_setting('autovacuum_vacuum_max_threshold', true)::float8), -1)
       )::bigint AS threshold,
       current_setting('autovacuum')::bool AND coalesce(o.enabled, true) AS enabled
FROM pg_class c,
LATERAL (
    SELECT max(option_value::float8) FILTER (WHERE option_name = 'autovacuum_vacuum_threshold') AS base,
           max(option_value::float8) FILTER (WHERE option_name = 'autovacuum_vacuum_scale_factor') AS scale,
           max(option_value::float8) FILTER (WHERE option_name = 'autovacuum_vacuum_max_threshold') AS cap,
           bool_and(option_value::bool) FILTER (WHERE option_name = 'autovacuum_enabled') AS enabled
    FROM pg_options_to_table(c.reloptions)
) o
WHERE c.oid = ANY ($1::oid[])

-- The idle sessions of this database that finished a statement in the last $2 seconds.
SELECT pid,
       pg_catalog.pg_get_userbyid(usesysid)::text,
       application_name,
       pg_catalog.left(query, 400),
       backend_type <> 'client backend',
       false,
       '',
       '',
       pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - state_change)
FROM pg_catalog.pg_stat_get_activity(NULL)
WHERE datid = $1::oid
  AND state = 'idle'
  AND (backend_type = 'client backend' OR backend_type LIKE 'logical replication%worker')
  AND state_change > pg_catalog.now() - $2::float8 * interval '1 second'

-- The sessions of this database that are active or inside a transaction.
-- It runs many times per sample, so it skips the joins of pg_stat_activity.
SELECT pid,
       pg_catalog.pg_get_userbyid(usesysid)::text,
       application_name,
       pg_catalog.left(query, 400),
       backend_type <> 'client backend',
       state = 'active',
       coalesce(wait_event_type, ''),
       coalesce(backend_xid::text, ''),
       pg_catalog.date_part('epoch', pg_catalog.clock_timestamp() - state_change)
FROM pg_catalog.pg_stat_get_activity(NULL)
WHERE datid = $1::oid
  AND state IN ('active', 'idle in transaction', 'fastpath function call')
  AND (backend_type = 'client backend' OR backend_type LIKE 'logical replication%worker')
  AND pid <> pg_catalog.pg_backend_pid()

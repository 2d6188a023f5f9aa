-- The sessions of this database that are active or inside a transaction, and the
-- idle ones that have rested for less than $2 seconds and less than $3 times the
-- length of their last statement. It runs many times per sample, so it skips the
-- joins of pg_stat_activity. Ages count from the start of this transaction,
-- since on a small server the look itself keeps a writer's client waiting.
SELECT pid,
       pg_catalog.pg_get_userbyid(usesysid)::text,
       application_name,
       pg_catalog.left(query, 400),
       backend_type <> 'client backend',
       state,
       coalesce(wait_event_type, ''),
       coalesce(backend_xid::text, ''),
       pg_catalog.date_part('epoch', pg_catalog.now() - state_change)
FROM pg_catalog.pg_stat_get_activity(NULL)
WHERE datid = $1::oid
  AND (state IN ('active', 'idle in transaction', 'fastpath function call')
       OR state = 'idle' AND pg_catalog.date_part('epoch', pg_catalog.now() - state_change)
          < least($2::float8, $3::float8 * pg_catalog.date_part('epoch', state_change - query_start)))
  AND (backend_type = 'client backend' OR backend_type LIKE 'logical replication%worker')
  AND pid <> pg_catalog.pg_backend_pid()

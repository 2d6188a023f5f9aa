-- The roles that can log in or are named, and what marks them as ingest or replay.
-- $1: the watched tables' oids. $2: the configured ingest roles.
SELECT r.rolname::text AS name, r.rolsuper AS superuser, r.rolconnlimit AS connection_limit,
       coalesce(pg_has_role(r.oid, to_regrole('pg_use_reserved_connections'), 'USAGE'), false) AS privileged,
       EXISTS (SELECT FROM unnest($1::oid[]) AS t WHERE has_any_column_privilege(r.oid, t, 'INSERT')) AS inserts,
       EXISTS (SELECT FROM unnest(ARRAY(SELECT oid FROM pg_class WHERE relname = 'backfill_log')) AS t
               WHERE has_table_privilege(r.oid, t, 'INSERT')) AS logs_backfill
FROM pg_roles r
WHERE r.rolcanlogin OR r.rolname = ANY ($2::name[])
ORDER BY r.rolname

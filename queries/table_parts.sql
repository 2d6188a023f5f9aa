-- A table with its chunks or partitions, at any depth. Locks none of them.
-- $1: the table's oid.
WITH RECURSIVE part (oid) AS (
    SELECT $1::oid
    UNION
    SELECT inhrelid FROM pg_inherits JOIN part ON inhparent = part.oid
)
SELECT c.oid,
       c.relkind <> 'p' AND c.oid <> $1::oid AS is_part,
       pg_stat_get_tuples_inserted(c.oid) + pg_stat_get_tuples_updated(c.oid) AS written,
       -- After a statistics reset the server counts live tuples from 0 until the
       -- next vacuum or analyze, which would make a few dead ones look like most.
       CASE WHEN c.relkind = 'p' THEN 0
            WHEN pg_stat_get_live_tuples(c.oid) < c.reltuples
             AND pg_stat_get_autoanalyze_count(c.oid) = 0 AND pg_stat_get_analyze_count(c.oid) = 0
             AND pg_stat_get_autovacuum_count(c.oid) = 0 AND pg_stat_get_vacuum_count(c.oid) = 0
            THEN pg_stat_get_live_tuples(c.oid) + c.reltuples::bigint
            ELSE pg_stat_get_live_tuples(c.oid) END AS live,
       CASE WHEN c.relkind = 'p' THEN 0 ELSE pg_stat_get_dead_tuples(c.oid) END AS dead
FROM pg_class c
WHERE c.oid = ANY (ARRAY(SELECT oid FROM part))

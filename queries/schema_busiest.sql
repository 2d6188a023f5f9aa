-- Users' tables by the rows that they have taken, with chunks and partitions rolled up.
-- Ranked by powers of ten, so that two tables do not trade places from sample to sample.
-- reltuples stands in for the counter on a standby and after a crash. Takes no lock on them.
WITH RECURSIVE part (root, oid) AS (
    SELECT c.oid, c.oid
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'p') AND c.relpersistence <> 't'
      AND n.nspname !~ '^(pg_|_?timescaledb_|information_schema$|ingestguard$)'
      AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhrelid = c.oid)
      AND NOT EXISTS (SELECT FROM pg_depend
                      WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
  UNION ALL
    SELECT part.root, i.inhrelid FROM part JOIN pg_inherits i ON i.inhparent = part.oid
), size AS (
    SELECT part.root, count(*) > 1 AS parted,
           sum(greatest(pg_stat_get_tuples_inserted(c.oid), c.reltuples::bigint)) AS rows
    FROM part JOIN pg_class c ON c.oid = part.oid AND (c.relkind <> 'p' OR c.oid = part.root)
    GROUP BY part.root
)
SELECT c.oid::regclass::text AS name, c.relname = 'readings' AS reference,
       floor(log(greatest(size.rows, 1)))::int AS magnitude
FROM size JOIN pg_class c ON c.oid = size.root
ORDER BY reference DESC, magnitude DESC, size.parted DESC, c.oid
LIMIT $1

-- How many of the parts of table $1 lack a whole B-tree index that starts with columns $2 and $3.
-- TimescaleDB copies a hypertable's indexes to its chunks, so the table speaks for them.
WITH RECURSIVE tree (oid) AS (
    SELECT $1::oid
  UNION ALL
    SELECT i.inhrelid FROM tree
    JOIN pg_class parent ON parent.oid = tree.oid AND parent.relkind = 'p'
    JOIN pg_inherits i ON i.inhparent = tree.oid
)
SELECT count(*) FILTER (WHERE c.relkind = 'r' AND NOT EXISTS (
           SELECT FROM pg_index x
           JOIN pg_attribute site ON site.attrelid = x.indrelid AND site.attnum = x.indkey[0]
           JOIN pg_attribute device ON device.attrelid = x.indrelid AND device.attnum = x.indkey[1]
           JOIN pg_opclass class ON class.oid = x.indclass[0] AND class.opcdefault
           JOIN pg_am method ON method.oid = class.opcmethod AND method.amname = 'btree'
           WHERE x.indrelid = c.oid AND x.indisvalid AND x.indpred IS NULL AND x.indnkeyatts >= 2
             AND site.attname = $2 AND device.attname = $3 AND x.indcollation[0] = site.attcollation
       ))::int AS lacking,
       bool_or(c.relkind = 'p') AS partitioned,
       EXISTS (SELECT FROM pg_extension WHERE extname = 'timescaledb') AS timescale
FROM tree JOIN pg_class c USING (oid)

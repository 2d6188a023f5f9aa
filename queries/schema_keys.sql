-- The first two columns of each whole, valid B-tree index of a table, its range partition
-- key, and whether TimescaleDB can say more. $1: the table's oid. Takes no lock on it.
SELECT CASE WHEN i.indisunique THEN 'unique' ELSE 'index' END AS kind,
       first.attname::text AS first, second.attname::text AS second
FROM pg_index i
JOIN pg_class c ON c.oid = i.indexrelid
JOIN pg_attribute first ON first.attrelid = i.indrelid AND first.attnum = i.indkey[0]
JOIN pg_attribute second ON second.attrelid = i.indrelid AND second.attnum = i.indkey[1]
WHERE i.indrelid = $1::oid AND i.indisvalid AND i.indpred IS NULL AND i.indnkeyatts > 1
  AND c.relam = (SELECT oid FROM pg_am WHERE amname = 'btree')
UNION ALL
SELECT 'partition', a.attname, ''
FROM pg_partitioned_table p
JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0]
WHERE p.partrelid = $1::oid AND p.partstrat = 'r'
UNION ALL
SELECT 'timescale', '', '' FROM pg_extension WHERE extname = 'timescaledb'
ORDER BY 1, 2, 3

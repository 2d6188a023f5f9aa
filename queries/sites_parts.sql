-- Table $1 and all its chunks or partitions, with their write counters. It locks none of them.
WITH RECURSIVE tree(oid) AS (
    SELECT oid FROM pg_class WHERE oid = $1::int8::oid
    UNION ALL
    SELECT inhrelid FROM pg_inherits JOIN tree ON inhparent = tree.oid
)
SELECT oid::int8, pg_stat_get_tuples_inserted(oid), pg_stat_get_tuples_updated(oid), pg_stat_get_tuples_deleted(oid)
FROM tree

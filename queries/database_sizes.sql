-- Every database's files. This stats each of them, so it is not run in every sample.
SELECT coalesce(sum(pg_database_size(oid)), 0)::bigint AS bytes FROM pg_database

-- How much WAL a slot may hold; 0 for no limit.
SELECT greatest(pg_size_bytes(current_setting('max_slot_wal_keep_size')), 0) AS bytes

-- The time up to which a standby holds the primary's rows.
SELECT CASE WHEN pg_last_wal_replay_lsn() >= pg_last_wal_receive_lsn() AND EXISTS (SELECT FROM pg_stat_wal_receiver)
            THEN (date_part('epoch', clock_timestamp()) * 1000)::int8
            ELSE coalesce((date_part('epoch', pg_last_xact_replay_timestamp()) * 1000)::int8, 0)
       END AS complete_until

-- PostgreSQL 14 to 16.
SELECT checkpoints_timed AS timed, checkpoints_req AS requested FROM pg_stat_bgwriter

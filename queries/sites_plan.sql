-- The newest chunk's statistics are always out of date, so the planner is left
-- no choice: statements go by the index or by page number.
SELECT set_config('enable_seqscan', 'off', true),
       set_config('enable_bitmapscan', 'off', true),
       set_config('enable_sort', 'off', true),
       set_config('enable_incremental_sort', 'off', true)

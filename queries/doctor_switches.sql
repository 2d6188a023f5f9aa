-- Which of the settings $1 are off, and where that was set.
SELECT name, source FROM pg_settings WHERE name = ANY ($1::text[]) AND setting = 'off' ORDER BY name

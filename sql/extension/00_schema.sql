\echo Use "CREATE EXTENSION pg_gpu" to load this file. \quit

CREATE SCHEMA gpu;
GRANT USAGE ON SCHEMA gpu TO PUBLIC;
COMMENT ON SCHEMA gpu IS 'objects of the pg_gpu extension';


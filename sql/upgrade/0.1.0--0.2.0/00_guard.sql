\echo Use "ALTER EXTENSION pg_gpu UPDATE" to load this file. \quit


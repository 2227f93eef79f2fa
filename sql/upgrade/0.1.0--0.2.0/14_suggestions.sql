CREATE FUNCTION gpu.list_suggestions()
    RETURNS TABLE (relation regclass, rows bigint, scans bigint, rows_read bigint,
                   rows_written bigint, bytes bigint, command text)
    AS 'MODULE_PATHNAME', 'gpu_list_suggestions' LANGUAGE c ROWS 10;
COMMENT ON FUNCTION gpu.list_suggestions IS 'the rows of gpu.suggestions';
CREATE VIEW gpu.suggestions AS SELECT * FROM gpu.list_suggestions() ORDER BY rows_read DESC, bytes;
COMMENT ON VIEW gpu.suggestions IS 'uncached tables, with those that would gain most first';
GRANT SELECT ON gpu.suggestions TO PUBLIC;


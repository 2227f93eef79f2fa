-- TPC-H's Q1 and Q6, chosen by cost.
\pset format unaligned
\pset tuples_only on
\pset null NULL
CREATE TABLE lineitem AS
SELECT (1 + n % 50)::numeric(15, 2) AS l_quantity, (900 + n * 7919::int8 % 10000000 / 100.0)::numeric(15, 2) AS l_extendedprice,
	   (n % 11 / 100.0)::numeric(15, 2) AS l_discount, (n % 9 / 100.0)::numeric(15, 2) AS l_tax,
	   substr('ANR', 1 + n % 3, 1)::char(1) AS l_returnflag, substr('FO', 1 + n % 2, 1)::char(1) AS l_linestatus,
	   date '1992-01-02' + n % 2526 AS l_shipdate
  FROM generate_series(1, 50000) n;
ANALYZE lineitem;
SELECT FROM gpu.cache('lineitem');
SELECT $$
SELECT l_returnflag, l_linestatus, sum(l_quantity), sum(l_extendedprice),
	   sum(l_extendedprice * (1 - l_discount)), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)),
	   avg(l_quantity), avg(l_extendedprice), avg(l_discount), count(*)
  FROM lineitem WHERE l_shipdate <= date '1998-12-01' - interval '90' day
 GROUP BY l_returnflag, l_linestatus ORDER BY l_returnflag, l_linestatus$$ AS q1, $$
SELECT sum(l_extendedprice * l_discount) FROM lineitem
 WHERE l_shipdate >= date '1994-01-01' AND l_shipdate < date '1994-01-01' + interval '1' year
   AND l_discount BETWEEN 0.06 - 0.01 AND 0.06 + 0.01 AND l_quantity < 24$$ AS q6 \gset
SELECT offloaded(:'q1'), offloaded(:'q6');
SELECT operation, offloaded, reason FROM gpu.why(:'q1');
SELECT operation, offloaded, reason FROM gpu.why(:'q6');
DROP TABLE lineitem;

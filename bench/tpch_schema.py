"""TPC-H's tables, with the specification's types and primary keys. No column holds a NULL."""

DECIMAL = "numeric(15,2)"

COLUMNS = {
    "lineitem": {
        "l_orderkey": "integer",
        "l_partkey": "integer",
        "l_suppkey": "integer",
        "l_linenumber": "integer",
        "l_quantity": DECIMAL,
        "l_extendedprice": DECIMAL,
        "l_discount": DECIMAL,
        "l_tax": DECIMAL,
        "l_returnflag": "char(1)",
        "l_linestatus": "char(1)",
        "l_shipdate": "date",
        "l_commitdate": "date",
        "l_receiptdate": "date",
        "l_shipinstruct": "char(25)",
        "l_shipmode": "char(10)",
        "l_comment": "varchar(44)",
    },
    "orders": {
        "o_orderkey": "integer",
        "o_custkey": "integer",
        "o_orderstatus": "char(1)",
        "o_totalprice": DECIMAL,
        "o_orderdate": "date",
        "o_orderpriority": "char(15)",
        "o_clerk": "char(15)",
        "o_shippriority": "integer",
        "o_comment": "varchar(79)",
    },
    "partsupp": {
        "ps_partkey": "integer",
        "ps_suppkey": "integer",
        "ps_availqty": "integer",
        "ps_supplycost": DECIMAL,
        "ps_comment": "varchar(199)",
    },
    "part": {
        "p_partkey": "integer",
        "p_name": "varchar(55)",
        "p_mfgr": "char(25)",
        "p_brand": "char(10)",
        "p_type": "varchar(25)",
        "p_size": "integer",
        "p_container": "char(10)",
        "p_retailprice": DECIMAL,
        "p_comment": "varchar(23)",
    },
    "customer": {
        "c_custkey": "integer",
        "c_name": "varchar(25)",
        "c_address": "varchar(40)",
        "c_nationkey": "integer",
        "c_phone": "char(15)",
        "c_acctbal": DECIMAL,
        "c_mktsegment": "char(10)",
        "c_comment": "varchar(117)",
    },
    "supplier": {
        "s_suppkey": "integer",
        "s_name": "char(25)",
        "s_address": "varchar(40)",
        "s_nationkey": "integer",
        "s_phone": "char(15)",
        "s_acctbal": DECIMAL,
        "s_comment": "varchar(101)",
    },
    "nation": {
        "n_nationkey": "integer",
        "n_name": "char(25)",
        "n_regionkey": "integer",
        "n_comment": "varchar(152)",
    },
    "region": {
        "r_regionkey": "integer",
        "r_name": "char(25)",
        "r_comment": "varchar(152)",
    },
}

PRIMARY_KEYS = {
    "lineitem": "l_orderkey, l_linenumber",
    "orders": "o_orderkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "part": "p_partkey",
    "customer": "c_custkey",
    "supplier": "s_suppkey",
    "nation": "n_nationkey",
    "region": "r_regionkey",
}

FEW_VALUES = {
    *("l_returnflag", "l_linestatus", "l_shipinstruct", "l_shipmode"),
    *("o_orderstatus", "o_orderpriority", "p_mfgr", "p_brand", "p_container", "c_mktsegment"),
}

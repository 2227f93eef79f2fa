/*
 * gate.h
 *	  Which functions, aggregates, types and collations the engine may be given.
 *
 * Each routine that says no fills in the Refusal.
 */
#ifndef TRANSLATE_GATE_H
#define TRANSLATE_GATE_H

#include "fmgr.h"
#include "nodes/parsenodes.h"

#include "cache/scan/cache.h"
#include "common/string_gate.h"
#include "common/types.h"

typedef struct Translator Translator;
typedef struct GateFunction GateFunction;

/* Of a function or an operator. */
typedef struct SqlCall
{
	const GateFunction *function;
	List *args;
	Oid collation; /* of its inputs */
	Oid type;	   /* of its result */
} SqlCall;

/* Translates a call that is more than one operation. */
typedef int (*CallTranslator)(Translator *translator, const SqlCall *call);

struct GateFunction
{
	PGFunction own; /* either one of this library's functions, */
	Oid builtin;	/* or a built-in one */
	ExprOp op;
	CallTranslator translate; /* if not NULL, in place of op */
	int needs;				  /* StringNeeds */
	bool negated;
	bool mixes_datetimes; /* compares two of date, timestamp and timestamptz */
	bool takes_any_type;  /* it compares, as far as its operands' type allows */
	int detail;			  /* for "translate" */
};

/* How the engine's accumulator becomes the SQL result. */
typedef enum AggregateFinish
{
	FINISH_NONE,
	FINISH_FLOAT4,
	FINISH_FLOAT_AVG,
	FINISH_FLOAT_VARIANCE,
	FINISH_NUMERIC_SUM, /* of integers */
	FINISH_NUMERIC_AVG,
	FINISH_NUMERIC_VARIANCE,
	FINISH_INTERVAL_SUM,
	FINISH_INTERVAL_AVG,
	FINISH_STRINGS, /* each had the delimiter before it */

	/* Of pairs of floats: see regression.c. */
	FINISH_REGR_COUNT,
	FINISH_REGR_AVGX,
	FINISH_REGR_AVGY,
	FINISH_REGR_SXX,
	FINISH_REGR_SYY,
	FINISH_REGR_SXY,
	FINISH_COVARIANCE,
	FINISH_CORR,
	FINISH_REGR_R2,
	FINISH_REGR_SLOPE,
	FINISH_REGR_INTERCEPT
} AggregateFinish;

/* The float_limit where PostgreSQL also keeps a sum of squares, which overflows first. */
#define FLOAT_AVG_LIMIT 1e140

typedef struct GateAggregate
{
	Oid builtin;
	AggregateKind kind;
	AggregateFinish finish;
	int needs; /* StringNeeds */
	double float_limit;
	bool sample; /* of a variance or covariance: it divides by one less than the count */
	bool root;	 /* of a variance: the result is its square root */
} GateAggregate;

/* supported.c: NULL if there is no row. */
extern const GateFunction *supported_function(Oid function);
extern const GateAggregate *supported_aggregate(Oid aggregate);

#define REWRITE_HINT "Rewrite the expression with supported operators and functions."
#define FORCE_HINT "Set pg_gpu.offload to force to offload it anyway."

extern bool gate_type(Oid type, ValueType *value_type, Refusal *refusal);

/* Text in any deterministic collation passes, as it may have a stand-in to order. */
extern bool gate_comparing(Oid type, Oid collation, Comparing wanted, Refusal *refusal);

/*
 * opno, if valid, is the operator through which the function was called, on a first operand of this
 * type. NULL means no.
 */
extern const GateFunction *gate_function(Oid function, Oid opno, Oid operand_type, Oid collation,
										 Refusal *refusal);
extern const GateAggregate *gate_aggregate(const Aggref *aggref, bool in_window, Refusal *refusal);

/* For a row that is not an extreme: can the engine's own table of distinct values serve it? */
extern bool has_distinct_table(const Aggref *aggref, const GateAggregate *row);

extern bool gate_group_key(const SortGroupClause *clause, Expr *key, Refusal *refusal);

/* Whether a collation can be ordered is for translate_sort_key() to find. */
extern bool gate_sort_key(const SortGroupClause *clause, Expr *key, bool *descending,
						  Refusal *refusal);

/*
 * True if this node, its operands aside, is known to raise no error and to have no effect. Only
 * then may it be evaluated more or less often than the ordinary plan would evaluate it.
 */
extern bool gate_is_harmless(Node *node);

#endif /* TRANSLATE_GATE_H */

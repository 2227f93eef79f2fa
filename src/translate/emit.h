/*
 * emit.h
 *	  Adding nodes to a translation.
 *
 * Each routine returns the node's position, which it shares with any equal node. Once the
 * translator has refused something they do nothing and return NO_NODE, so callers need not check.
 */
#ifndef TRANSLATE_EMIT_H
#define TRANSLATE_EMIT_H

#include "translate/translate.h"

static inline bool
translator_failed(const Translator *translator)
{
	return translator->refusal.reason != NULL;
}

static inline int
translator_node_count(const Translator *translator)
{
	return (int) translator->query.header.n_nodes;
}

static inline const ExprNode *
translator_node(const Translator *translator, int position)
{
	return (const ExprNode *) translator->query.nodes.data + position;
}

static inline ValueType
emitted_node_type(const Translator *translator, int position)
{
	return position != NO_NODE ? translator_node(translator, position)->type : VALUE_INT;
}

/* True for EXPR_NULL too. */
static inline bool
emitted_is_constant(const Translator *translator, int position)
{
	return position != NO_NODE && (translator_node(translator, position)->op == EXPR_CONST ||
								   translator_node(translator, position)->op == EXPR_NULL);
}

/* Refuses, unless something already has been; evaluates to NO_NODE. */
#define REFUSE(translator, ...)                                                                  \
	((void) (translator_failed(translator) || gate_refuse(&(translator)->refusal, __VA_ARGS__)), \
	 NO_NODE)

extern int emit(Translator *translator, ExprNode node);
extern int emit_unary(Translator *translator, ExprOp op, ValueType type, int detail, int operand);
extern int emit_binary(Translator *translator, ExprOp op, ValueType type, int detail, int left,
					   int right);
extern int emit_if(Translator *translator, int condition, int then, int otherwise);
extern int emit_int(Translator *translator, int64 value);
extern int emit_float(Translator *translator, double value);
extern int emit_decimal(Translator *translator, Value value);
extern int emit_null(Translator *translator, ValueType type);
extern int emit_not(Translator *translator, int operand);
extern int emit_is_null(Translator *translator, int operand);
extern int emit_datum(Translator *translator, Oid type, NullableDatum value);

/* A comparison, AND or OR. */
extern int emit_test(Translator *translator, ExprOp op, int left, int right);

/* In the widest form of the type: bigint, double precision or numeric. */
extern int emit_arithmetic(Translator *translator, ExprOp op, int left, int right);
extern int emit_cast(Translator *translator, ValueType type, int operand);

/* The result, once an operand whose value does not matter has had its chance to fail. */
extern int emit_after(Translator *translator, int operand, int result);

/* Adds the column to those that the scan reads. It may be a hidden one. */
extern int emit_table_column(Translator *translator, int scan, int attnum, ValueType type);

/* A string constant begins at a multiple of 8, so it may also hold a struct. */
extern int emit_string(Translator *translator, const char *bytes, size_t length);
extern int emit_bytes(Translator *translator, Datum varlena);

/* EXPR_SEARCH or EXPR_ELEMENT. */
extern int emit_table(Translator *translator, ExprOp op, ValueType type, int operand,
					  const TableEntry *entries, int n_entries);

/* The type must be one that the engine has. A numeric that does not fit is ENTRY_FAILS. */
extern TableEntry datum_entry(Translator *translator, Oid type, NullableDatum value);
extern TableEntry string_entry(Translator *translator, const char *bytes, size_t length);

extern int refuse_unfit(Translator *translator);

/* A node of the given type that is a row error whenever it is evaluated. */
extern int emit_failure(Translator *translator, ValueType type);

/* A node that stands for the latest CONSTANT_TRAP, and reports that a row has reached it. */
extern int emit_trap(Translator *translator, ValueType type);

/* The engine's type for a SQL type; refuses one that has none. */
extern ValueType emitted_type(Translator *translator, Oid type);

extern bool emitted_pattern_is_valid(const Translator *translator, int pattern);

#endif /* TRANSLATE_EMIT_H */

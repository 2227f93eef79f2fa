/*
 * operators.h
 *	  Translating an Offload's operators, and the Vars that name their columns.
 */
#ifndef TRANSLATE_OPERATORS_H
#define TRANSLATE_OPERATORS_H

#include "translate/translate.h"

/* Its inputs must have been translated. Returns false if anything has been refused. */
extern bool translate_operator(Translator *translator, int position);

/* Adds a term to an operator, after those that translate_operator() gave it. */
extern void add_operator_term(Translator *translator, int position, QueryTerm term);

extern int translate_column(Translator *translator, Var *var);

/* Once all have been translated, writes them into the query. A last limit gets this count. */
extern void finish_operators(Translator *translator, uint64 limit);

#endif /* TRANSLATE_OPERATORS_H */

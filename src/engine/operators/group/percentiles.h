/*
 * percentiles.h
 *	  Filling the columns of a grouping's percentiles.
 */
#ifndef ENGINE_OPERATORS_GROUP_PERCENTILES_H
#define ENGINE_OPERATORS_GROUP_PERCENTILES_H

#include "engine/operators/group/measures.h"

extern bool has_percentiles(const Query *query, const QueryOperator *op);

/*
 * For those among a pass's aggregates. The rows are settled, and the pass's groups are finished but
 * still have their table. The columns are all the operator's.
 */
extern void fill_percentiles(const Rows *rows, const QueryOperator *op, const GroupStep *groups,
							 const MeasurePlan *plan, const ColumnView *columns);

#endif /* ENGINE_OPERATORS_GROUP_PERCENTILES_H */

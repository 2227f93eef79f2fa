/*
 * datetime_units.h
 *	  The recipes of the functions that take the name of a unit.
 */
#ifndef TRANSLATE_DATETIME_DATETIME_UNITS_H
#define TRANSLATE_DATETIME_DATETIME_UNITS_H

#include "translate/datetime/datetime_draft.h"

/* The field that extract knows by this name. */
extern bool find_time_field(const text *name, TimeField *field);

/* date_trunc. For a timestamptz, the draft must have its zone. */
extern void draft_truncation(Draft *draft, const text *unit, Oid type);

/* extract, which gives a numeric, and date_part, which gives a float8. */
extern void draft_extraction(Draft *draft, const text *unit, Oid type, Oid result_type);

#endif /* TRANSLATE_DATETIME_DATETIME_UNITS_H */

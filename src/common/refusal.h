/*
 * refusal.h
 *	  Why something is left to PostgreSQL.
 */
#ifndef COMMON_REFUSAL_H
#define COMMON_REFUSAL_H

#include "nodes/nodes.h"

/* Why something is not offloaded, and what the user can do about it. hint may be NULL. */
typedef struct Refusal
{
	const char *reason;
	const char *hint;
} Refusal;

/* These fill in the refusal and return false. */
static inline bool
refuse(Refusal *refusal, const char *reason, const char *hint)
{
	refusal->reason = reason;
	refusal->hint = hint;
	return false;
}

extern bool gate_refuse(Refusal *refusal, const char *hint, const char *format, ...)
	pg_attribute_printf(3, 4);

/* While gpu.why sets this, it is told of each expression that is refused, the innermost first. */
extern void (*refusal_observer)(const Refusal *refusal, const Node *expr);

static inline void
refusal_blame(const Refusal *refusal, const void *expr)
{
	if (refusal_observer != NULL && refusal->reason != NULL)
		refusal_observer(refusal, expr);
}

#endif /* COMMON_REFUSAL_H */

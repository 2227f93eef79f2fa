/*
 * parameters.h
 *	  Whether a generic plan's parameters select enough rows to repay an offload.
 */
#ifndef EXECUTOR_PARAMETERS_H
#define EXECUTOR_PARAMETERS_H

#include "translate/offload.h"

/* If they do, it gives the changed pages that are worth reading. */
extern bool parameters_select_enough(const OffloadScan *scan, List *relids,
									 ParamListInfo parameters, HeapAllowance *allowance,
									 Refusal *refusal);

#endif /* EXECUTOR_PARAMETERS_H */

/*
 * warm_up.h
 *	  Readying an idle thread and the device for a query.
 */
#ifndef ENGINE_RUNTIME_WARM_UP_H
#define ENGINE_RUNTIME_WARM_UP_H

#include "engine/runtime/work.h"

/* Leaves the job as it was. */
extern void warm_up(Work *work);

#endif /* ENGINE_RUNTIME_WARM_UP_H */

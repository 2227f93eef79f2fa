/*
 * rates.h
 *	  Measuring the device, for the planner.
 */
#ifndef ENGINE_RUNTIME_RATES_H
#define ENGINE_RUNTIME_RATES_H

#include "core/wire/protocol.h"

/* Takes a few hundredths of a second. Nothing else may be running. */
extern void rates_measure(void);
extern DeviceRates rates_measured(void);

#endif /* ENGINE_RUNTIME_RATES_H */

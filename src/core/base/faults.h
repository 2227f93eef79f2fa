/*
 * faults.h
 *	  The word in which a kernel reports to the host.
 */
#ifndef CORE_BASE_FAULTS_H
#define CORE_BASE_FAULTS_H

#include "core/base/atomic.h"

#define FAULT_ROW 1		   /* PostgreSQL would, or might, raise an error */
#define FAULT_TABLE_FULL 2 /* the table of groups must grow */
#define FAULT_SCALE 4	   /* a numeric does not fit at the scale of its sum */
#define FAULT_GAVE_UP 8	   /* a bare program has met a message that its shortcut cannot read */

CORE_FN void
raise_fault(uint32_t *faults, uint32_t fault)
{
	if (!(load_shared32(faults) & fault))
		atomic_or32(faults, fault);
}

#endif /* CORE_BASE_FAULTS_H */

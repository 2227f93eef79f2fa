/*
 * choices.h
 *	  What to offer in place of an unknown name.
 */
#ifndef COMMON_CHOICES_H
#define COMMON_CHOICES_H

#include "nodes/pg_list.h"

/*
 * A sentence that lists the names near the given one, or the nearest few if none is near. A name
 * is also near if its last part is; parts end with the separator. There must be at least one.
 */
extern char *suggest_names(const char *given, List *names, char separator);

/* "a", "b" or "c", cut short if there are many. */
extern char *enumerate_names(List *names, const char *conjunction);

#endif /* COMMON_CHOICES_H */

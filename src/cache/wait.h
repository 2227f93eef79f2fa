/*
 * wait.h
 *	  A backend's waits for the engine and for loads. Queries never use them.
 */
#ifndef CACHE_WAIT_H
#define CACHE_WAIT_H

/* Returns NULL if the engine is running or, without "wait", starting; or else the reason. */
extern char *wait_for_engine(bool wait);

/* Requests a load and reports how it went. The caller holds no lock on the table. */
extern void wait_for_load(Oid relid, const char *name);

extern void require_engine(const char *name, bool wait);

#endif /* CACHE_WAIT_H */

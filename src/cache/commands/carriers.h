/*
 * carriers.h
 *	  The tables that carry registrations, cached schemas and protobuf files into and out of dumps.
 */
#ifndef CACHE_COMMANDS_CARRIERS_H
#define CACHE_COMMANDS_CARRIERS_H

/* All are in schema gpu. Dumps name them, so they can never be renamed. */
#define REGISTRATION_CARRIER "registration_dump"
#define SCHEMA_CARRIER "schema_dump"
#define FILE_CARRIER "pb_files"

#endif /* CACHE_COMMANDS_CARRIERS_H */

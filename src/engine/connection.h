/*
 * connection.h
 *	  Serving one client.
 */
#ifndef ENGINE_CONNECTION_H
#define ENGINE_CONNECTION_H

/* Takes the socket, and serves it on a thread of its own until the client closes it. */
extern void connection_start(int socket);

#endif /* ENGINE_CONNECTION_H */

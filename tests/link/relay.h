/* Stands between clients and a server, and makes that fall silent after a chosen byte. There is one. */
#ifndef TESTS_LINK_RELAY_H
#define TESTS_LINK_RELAY_H

#include <stdbool.h>
#include <stddef.h>

/* Both are paths of sockets. It takes one client at a time. */
void relay_start(const char *own, const char *server);
void relay_end(void);

/* Passes on that many more of the server's bytes. At the next it sets `*flag`, and holds that and the rest.
 */
void relay_hold_after(size_t bytes, int *flag);
void relay_go_on(void);

#endif

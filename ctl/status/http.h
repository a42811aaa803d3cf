/* As much of HTTP as Prometheus needs to collect one page. */
#ifndef FASTCLOCK_CTL_STATUS_HTTP_H
#define FASTCLOCK_CTL_STATUS_HTTP_H

#include <stdint.h>
#include <stdio.h>

typedef void page_writer(const void *context, FILE *stream);

/* Answers every request with that page, until SIGTERM or SIGINT. Returns an exit status. */
int serve_page(uint16_t port, page_writer *write_page, const void *context);

#endif

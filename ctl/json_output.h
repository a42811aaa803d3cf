/* Building and printing JSON. */
#ifndef FASTCLOCK_CTL_JSON_OUTPUT_H
#define FASTCLOCK_CTL_JSON_OUTPUT_H

#include <json.h>
#include <stdio.h>

#include "common/ns.h"

void put_text(json_object *object, const char *key, const char *text);
void put_int(json_object *object, const char *key, int64_t value);
void put_uint(json_object *object, const char *key, uint64_t value);
void put_bool(json_object *object, const char *key, bool value);
void put_decimal(json_object *object, const char *key, double value);
void put_null(json_object *object, const char *key);
json_object *put_object(json_object *object, const char *key);
json_object *put_array(json_object *object, const char *key);
json_object *append_object(json_object *array);
/* Prints it and frees it. */
void print_json(json_object *object, bool one_line, FILE *stream);

#endif

#include <stdlib.h>

#include "ctl.h"

int main(int argc, char **argv)
{
    struct request request;
    command_function *command = parse_arguments(argc, argv, &request);

    request.segment_path = secure_getenv("FASTCLOCK_SEGMENT");
    if (!request.segment_path)
        request.segment_path = FASTCLOCK_DEFAULT_SEGMENT;
    return finish(command(&request));
}

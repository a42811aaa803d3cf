/* The public call that saves the history as calibration, under this host's name. */
#include <sys/utsname.h>

#include "client/calibration/saver.h"
#include "common/sanitizer.h"
#include "process.h"

size_t fastclock_save_calibration(struct fastclock_saver *saver,
                                  unsigned char block[FASTCLOCK_BLOCK_BYTES])
{
    struct utsname names;

    const size_t bytes =
        fastclock_reader_save(own, saver, uname(&names) == 0 ? names.nodename : "", block);

    mark_as_written(block, bytes);
    return bytes;
}

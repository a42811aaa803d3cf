/* With no counter there is nothing to gain, and on a 32-bit machine two sizes of time_t to get
 * wrong. So there the preload library replaces nothing. */
typedef int not_an_empty_file;

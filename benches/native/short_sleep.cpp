// TNet's threads sleep for a second when they find no data ready. That is not what is to be timed.

#include <unistd.h>

extern "C" unsigned sleep(unsigned) { return static_cast<unsigned>(usleep(1000)); }

#include "arc/base/thread.h"

ARC_THREAD_LOCAL arc_impl_thread_state arc_impl_thread;
ARC_THREAD_LOCAL arc_thread_state arc_thread;

#include "offloader/frontends/frontend.h"

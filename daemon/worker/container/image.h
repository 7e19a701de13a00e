/* See check/image.h. */
#pragma once

#include "check/image.h"

/* The packages by name, such as package_cudart. */
#pragma once

#include "catalog/catalog.h"

#define PACKAGE(id, ...) extern const struct package package_##id;
#include "catalog/packages.def"
#undef PACKAGE

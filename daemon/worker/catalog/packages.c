#include "catalog/packages.h"

#define PACKAGE(id, family, ...) const struct package package_##id = {FAMILY_##family, __VA_ARGS__};
#include "catalog/packages.def"

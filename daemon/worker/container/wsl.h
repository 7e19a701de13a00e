/*
 * NVIDIA's driver stores on WSL2. Windows keeps those of earlier drivers, and only a call into its
 * libraries would name the one in use. But that one has the originals of files that the driver's
 * installation copied to WSL_LIBRARY_DIR, so files can tell too.
 */
#pragma once

#include "view/view.h"

/* The directory of the store in use. Several if files do not tell them apart. */
struct strings wsl_stores_in_use(struct view *view);

/* The store of NVIDIA's that @path is or lies in, or NULL. */
const char *wsl_store_of(struct view *view, const char *path);

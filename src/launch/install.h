/* install.h - where this copy of Muster is. Nothing is compiled in, so the tree can be moved. */
#pragma once

/* The absolute path of a file or folder of the installation, such as "lib". The caller frees it. */
char *install_path(const char *relative);

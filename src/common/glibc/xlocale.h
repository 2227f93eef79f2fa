/*
 * xlocale.h
 *	  For PostgreSQL that was built against glibc before 2.26, as conda-forge's is.
 *
 * Its headers include this one, which later versions of glibc have merged into locale.h.
 */
#include <locale.h>

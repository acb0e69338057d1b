/* See ../lacking.h. */

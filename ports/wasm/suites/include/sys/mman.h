/* See ../../lacking.h. */

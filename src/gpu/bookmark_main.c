/* A library with nothing in it. presence.c says what it is for. */
extern const int bookmark;

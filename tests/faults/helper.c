/* A library that is no plugin, and that one test plugin depends on. */
int provided_elsewhere(void);

int provided_elsewhere(void) {
  return 0;
}

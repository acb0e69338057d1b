/* Compiled without the adapter's flags, so it takes part in LTO. */
int twice(int value) {
    return 2 * value;
}
